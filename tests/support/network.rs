//! A company's network on loopback: GitHub behind TLS from a private authority, reachable only through a proxy.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::Request;
use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

pub struct Network {
    /// Nothing listens there; only the proxy knows the way.
    pub github_url: String,
    pub proxy_url: String,
    /// The authority's certificate, in PEM.
    pub authority: String,
    paths: Arc<Mutex<Vec<String>>>,
}

async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

impl Network {
    pub async fn in_front_of(stand_in: &str) -> Self {
        let mut own = CertificateParams::default();
        own.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        own.distinguished_name
            .push(DnType::CommonName, "Test authority");
        let authority = CertifiedIssuer::self_signed(own, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new(["localhost".to_owned()])
            .unwrap()
            .signed_by(&key, &authority)
            .unwrap();
        let tls = ServerConfig::builder_with_provider(
            tokio_rustls::rustls::crypto::aws_lc_rs::default_provider().into(),
        )
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], key.into())
        .unwrap();

        let ((proxy, proxy_address), (front, front_address)) = (listen().await, listen().await);
        let network = Self {
            github_url: format!("https://localhost:{}", listen().await.1.port()),
            proxy_url: format!("http://{proxy_address}"),
            authority: authority.pem(),
            paths: Arc::default(),
        };
        let (inner, outer, paths) = (
            stand_in.to_owned(),
            network.github_url.clone(),
            network.paths.clone(),
        );
        let forward = move |request: Request| {
            paths.lock().push(request.uri().path().into());
            forward(request, inner.clone(), outer.clone())
        };
        tokio::spawn(axum::serve(front, axum::Router::new().fallback(forward)).into_future());
        tokio::spawn(async move {
            let acceptor = TlsAcceptor::from(Arc::new(tls));
            while let Ok((client, _)) = proxy.accept().await {
                tokio::spawn(tunnel(client, acceptor.clone(), front_address));
            }
        });
        network
    }

    pub fn paths(&self) -> Vec<String> {
        self.paths.lock().clone()
    }
}

async fn tunnel(
    client: TcpStream,
    acceptor: TlsAcceptor,
    front: SocketAddr,
) -> std::io::Result<()> {
    let mut client = BufReader::new(client);
    let mut head = String::new();
    while client.read_line(&mut head).await? > "\r\n".len() {}
    assert!(head.starts_with("CONNECT localhost:"), "{head}");
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    tokio::io::copy_bidirectional(
        &mut acceptor.accept(client).await?,
        &mut TcpStream::connect(front).await?,
    )
    .await
    .map(drop)
}

/// Passes a request on, and has the reply's addresses point at the outside.
async fn forward(
    request: Request,
    inner: String,
    outer: String,
) -> (axum::http::StatusCode, axum::http::HeaderMap, Vec<u8>) {
    let (mut head, body) = request.into_parts();
    let framing = ["host", "content-length", "transfer-encoding"];
    framing
        .iter()
        .for_each(|name| _ = head.headers.remove(*name));
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let reply = reqwest::Client::new()
        .request(head.method, format!("{inner}{}", head.uri))
        .headers(head.headers)
        .body(body)
        .send()
        .await
        .unwrap();
    let (status, mut headers, mut body) = (
        reply.status(),
        reply.headers().clone(),
        reply.bytes().await.unwrap().to_vec(),
    );
    framing.iter().for_each(|name| _ = headers.remove(*name));
    if head.uri.path().starts_with("/api/") {
        body = String::from_utf8(body)
            .unwrap()
            .replace(&inner, &outer)
            .into();
    }
    (status, headers, body)
}

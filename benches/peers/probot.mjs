// Probot with an empty handler, on loopback. It prints its port.
import { createServer } from "node:http";
import { Probot, createNodeMiddleware } from "probot";

const probot = new Probot({ appId: 1, privateKey: process.env.APP_KEY, secret: process.env.SECRET, logLevel: "error" });
const middleware = await createNodeMiddleware((app) => app.on("pull_request", () => {}), { probot, webhooksPath: "/webhook" });
const server = createServer(middleware).listen(0, "127.0.0.1", () => console.log(server.address().port));

// Probot with an empty handler, on loopback. It prints its port.
import { createServer } from "node:http";
import { Probot, createNodeMiddleware } from "probot";

/** @type {import("probot").ApplicationFunction} */
const ignorePulls = (app) => app.on("pull_request", () => {});

const probot = new Probot({ appId: 1, privateKey: process.env.APP_KEY, secret: process.env.SECRET, logLevel: "error" });
const middleware = await createNodeMiddleware(ignorePulls, { probot, webhooksPath: "/webhook" });
const server = createServer(middleware).listen(0, "127.0.0.1", () => {
  console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port);
});

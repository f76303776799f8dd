// Starts the third-party GitHub emulator on loopback, and prints its address and the App's key.
import { createEmulator } from "emulate";

const github = await createEmulator({
  service: "github",
  hostname: "127.0.0.1",
  port: Number(process.argv[2]),
  seed: {
    tokens: { "builder-token": { login: "builder", scopes: ["repo", "user"] } },
    github: {
      users: [{ login: "builder" }],
      repos: [{ owner: "builder", name: "registry", auto_init: true }],
      apps: [
        {
          app_id: 7,
          slug: "countersign",
          name: "Countersign",
          permissions: { checks: "write", contents: "write", pull_requests: "write" },
          installations: [{ installation_id: 70, account: "builder", repository_selection: "all" }],
        },
      ],
    },
  },
});
console.log(JSON.stringify({ key: github.generatedSecrets[0].value }));

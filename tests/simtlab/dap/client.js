// Puts VS Code's own protocol client between the tests and the adapter. Requests come in and the
// adapter's messages go out as lines of JSON. The arguments are the adapter's command.
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

class Relay extends DebugClient {
  dispatch(message) {
    console.log(message);
    super.dispatch(message);
  }
}

const [command, ...words] = process.argv.slice(2);
const adapter = spawn(command, words, { stdio: ["pipe", "pipe", "inherit"] });
const client = new Relay(command, "", "simtlab");
client.connect(adapter.stdout, adapter.stdin);
adapter.on("close", (status) => process.exit(status ?? 99));
createInterface({ input: process.stdin })
  .on("line", (line) => client.send(...JSON.parse(line)).catch(() => {}))
  .on("close", () => adapter.stdin.end());

// Starts `simtlab dap`. Everything that the debugger does is in there.
const vscode = require("vscode");

function startAdapter(session) {
  const folder = session.workspaceFolder;
  const setting = vscode.workspace.getConfiguration("simtlab", folder).get("path");
  // VS Code fills in its variables in launch.json, but not in settings.
  const command = setting.replace(/\$\{workspaceFolder\}/, () => folder?.uri.fsPath ?? ".");
  return new vscode.DebugAdapterExecutable(command, ["dap"], { cwd: folder?.uri.fsPath });
}

// Without a launch.json, F5 debugs the open file: a launch file, a whole CUDA program, or else
// the launch file of the same name.
function completeConfiguration(_folder, configuration) {
  const file = vscode.window.activeTextEditor?.document.fileName;
  if (configuration.type || !file) return configuration;
  const basics = { ...configuration, type: "simtlab", request: "launch", name: "simtlab" };
  if (file.endsWith(".cu")) return { ...basics, host: [file] };
  return { ...basics, target: file.replace(/\.cl$/, ".toml") };
}

async function focusOnWorkItem() {
  const id = await vscode.window.showInputBox({
    prompt: "The work-item's global id",
    placeHolder: "13, or 5, 2",
  });
  if (!id) return;
  const request = { expression: `-exec focus ${id}`, context: "repl" };
  await vscode.debug.activeDebugSession?.customRequest("evaluate", request);
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("simtlab", {
      createDebugAdapterDescriptor: startAdapter,
    }),
    vscode.debug.registerDebugConfigurationProvider("simtlab", {
      resolveDebugConfiguration: completeConfiguration,
    }),
    vscode.commands.registerCommand("simtlab.focus", focusOnWorkItem),
  );
};

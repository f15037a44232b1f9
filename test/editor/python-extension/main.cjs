// The part of @vscode/python-extension's API that gives the selected interpreter. "python" means that there is none.
const vscode = require("vscode");

exports.activate = () => {
  const changed = new vscode.EventEmitter();
  let path = "python";
  vscode.commands.registerCommand("python.setInterpreter", (picked) => changed.fire({ path: (path = picked) }));
  return {
    environments: { getActiveEnvironmentPath: () => ({ path }), onDidChangeActiveEnvironmentPath: changed.event },
  };
};

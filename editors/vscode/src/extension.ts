import * as vscode from "vscode";
import { Server } from "./server";
import { activeDocument, StatusItem } from "./status";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("lsp-ai", { log: true });
  const server = (running = new Server(log));
  const status = new StatusItem(server);

  async function turn(on: boolean, document?: vscode.TextDocument): Promise<void> {
    await server.turn(on, document);
    if (!on) {
      await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
    }
  }

  async function turnHere(on: boolean): Promise<void> {
    const document = activeDocument();
    await (document ? turn(on, document) : vscode.window.showInformationMessage("lsp-ai: open a file first"));
  }

  async function showMenu(): Promise<void> {
    const all: { command: string; title: string }[] = context.extension.packageJSON.contributes.commands;
    const rows = all
      .filter(({ command }) => command !== "lsp-ai.showMenu")
      .map(({ command, title }) => ({ command, label: title }));
    await status.update();
    const row = await vscode.window.showQuickPick(rows, { title: `lsp-ai: ${status.summary.detail}` });
    if (row) {
      await vscode.commands.executeCommand(row.command);
    }
  }

  // The library registers the server's own commands, so `lsp-ai.off` and `lsp-ai.on` are taken.
  const commands = {
    turnOffHere: () => turnHere(false),
    turnOnHere: () => turnHere(true),
    turnOff: () => turn(false),
    turnOn: () => turn(true),
    restart: () => server.restart(),
    showLog: () => log.show(),
    showMenu,
  };
  context.subscriptions.push(
    log,
    status,
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`lsp-ai.${name}`, run)),
    server.onDidChange(() => status.update()),
    vscode.window.onDidChangeActiveTextEditor(() => status.update()),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("lsp-ai.path") && server.restart()),
  );
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}

import * as vscode from "vscode";
import { hasChatModel, rewrite, writeCommitMessage } from "./assistant";
import { Chat, SCHEME as CHAT } from "./chat";
import { activeEditor, complain } from "./client";
import { NextEdit } from "./nextEdit";
import { relay } from "./relay";
import { Reviews, SCHEME as REVIEW } from "./review";
import { Server } from "./server";
import { StatusItem } from "./status";
import { Suggestions } from "./suggestions";

const IN_THE_MENU = ["turnOffHere", "turnOnHere", "turnOff", "turnOn", "rewrite", "chat", "restart", "showLog"];

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("lsp-ai", { log: true });
  const server = (running = new Server(log, context.extensionUri));
  const suggestions = new Suggestions(server);
  const nextEdit = new NextEdit(server, suggestions);
  const reviews = new Reviews(server);
  const chat = new Chat(server, reviews);
  const status = new StatusItem(server, suggestions);
  relay(server);

  async function turn(on: boolean, document?: vscode.TextDocument): Promise<void> {
    await server.turn(on, document);
    if (!on) {
      nextEdit.hide();
      await suggestions.dismiss();
    }
  }

  async function turnHere(on: boolean): Promise<void> {
    const document = activeEditor()?.document;
    await (document ? turn(on, document) : vscode.window.showInformationMessage("lsp-ai: open a file first"));
  }

  async function showMenu(): Promise<void> {
    const all: { command: string; title: string }[] = context.extension.packageJSON.contributes.commands;
    const rows = all
      .filter(({ command }) => IN_THE_MENU.includes(command.replace("lsp-ai.", "")))
      .map(({ command, title }) => ({ command, label: title }));
    await status.update();
    const row = await vscode.window.showQuickPick(rows, { title: `lsp-ai: ${status.summary.detail}` });
    if (row) {
      await vscode.commands.executeCommand(row.command);
    }
  }

  // The library registers the server's own commands, so `lsp-ai.off`, `lsp-ai.on` and the like are taken.
  const commands: Record<string, (...args: never[]) => unknown> = {
    turnOffHere: () => turnHere(false),
    turnOnHere: () => turnHere(true),
    turnOff: () => turn(false),
    turnOn: () => turn(true),
    restart: () => server.restart(),
    showLog: () => log.show(),
    showMenu,
    suggestBlock: () => suggestions.askForBlock(),
    nextSuggestion: () => suggestions.cycle(1),
    previousSuggestion: () => suggestions.cycle(-1),
    dismissSuggestion: () => suggestions.dismiss().then(() => nextEdit.draw()),
    takeNextEdit: () => nextEdit.step(),
    takeAllNextEdits: () => nextEdit.applyAll(),
    showNextEdit: () => nextEdit.askAgain(),
    hideNextEdit: () => nextEdit.hide(),
    rewrite: () => rewrite(server, reviews),
    acceptChange: () => reviews.step("accept"),
    rejectChange: () => reviews.step("reject"),
    acceptRest: () => reviews.step("acceptRest"),
    rejectRest: () => reviews.step("rejectRest"),
    undoVerdict: () => reviews.step("undo"),
    refine: () => reviews.refine(),
    chat: async () => (await hasChatModel(server)) && chat.ask(),
    stopChat: () => chat.stop(),
    applyCode: (block?: string) => chat.apply(block),
    writeCommitMessage: (from?: { rootUri?: vscode.Uri }) => writeCommitMessage(server, from),
  };
  for (const [name, run] of Object.entries(commands)) {
    const guarded = async (...args: never[]) => run(...args);
    context.subscriptions.push(
      vscode.commands.registerCommand(`lsp-ai.${name}`, (...args) => guarded(...(args as never[])).catch(complain)),
    );
  }

  function cursorMoved(): void {
    suggestions.cursorMoved();
    nextEdit.moved();
  }

  context.subscriptions.push(
    log,
    status,
    nextEdit,
    reviews,
    server.changed.event(() => status.update()),
    suggestions.changed.event(() => nextEdit.draw()),
    vscode.workspace.registerTextDocumentContentProvider(REVIEW, reviews),
    vscode.workspace.registerTextDocumentContentProvider(CHAT, chat),
    vscode.languages.registerCodeLensProvider({ scheme: CHAT }, chat),
    vscode.window.tabGroups.onDidChangeTabs((event) => reviews.tabsChanged(event)),
    vscode.window.onDidChangeActiveTextEditor(() => status.update()),
    vscode.window.onDidChangeActiveTextEditor(cursorMoved),
    vscode.window.onDidChangeTextEditorSelection(cursorMoved),
    vscode.window.onDidChangeTextEditorVisibleRanges(() => nextEdit.draw()),
    vscode.workspace.onDidChangeTextDocument((event) => nextEdit.edited(event)),
    vscode.languages.onDidChangeDiagnostics(() => nextEdit.moved(true)),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("lsp-ai.path") && server.restart()),
  );
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}

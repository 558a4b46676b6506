// The language client, and where it differs from the library's defaults.

import { homedir } from "node:os";
import * as vscode from "vscode";
import { ErrorHandler, InitializeParams, LanguageClient, Middleware } from "vscode-languageclient/node";
import { version } from "../package.json";

const FILES = [{ scheme: "file" }, { scheme: "untitled" }, { scheme: "vscode-notebook-cell" }];
export const SELECTOR = [...FILES, { scheme: "vscode-scm" }];

export function isServed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SELECTOR, document) > 0;
}

export function activeEditor(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && isServed(editor.document) ? editor : undefined;
}

/** An error reply's own words, without the library's. */
export function complain(error: unknown): void {
  void vscode.window.showErrorMessage(`lsp-ai: ${error instanceof Error ? error.message : error}`);
}

export class Client extends LanguageClient {
  constructor(command: string, outputChannel: vscode.LogOutputChannel, errorHandler: ErrorHandler, own: Middleware) {
    const middleware: Middleware = {
      // The answer would hold the workspace's settings, which could name a model that then gets the user's code.
      workspace: { configuration: (params) => params.items.map(() => null) },
      ...own,
    };
    // Started in the workspace, a relative path could name one of the workspace's files.
    const server = { command, options: { cwd: homedir() } };
    super("lsp-ai", "lsp-ai", server, {
      documentSelector: SELECTOR,
      outputChannel,
      errorHandler,
      middleware,
      initializationFailedHandler: () => false, // else it shows the bare error
    });
  }

  /** The library's own pop-ups come three at a time, and name no cause. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { lspAi: { status: true, refresh: true, jumps: true, relay: true, version } };
  }

  at(document: vscode.TextDocument, position: vscode.Position) {
    return this.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
  }

  over(document: vscode.TextDocument, range: vscode.Range) {
    const textDocument = this.code2ProtocolConverter.asTextDocumentIdentifier(document);
    return { textDocument, range: this.code2ProtocolConverter.asRange(range) };
  }

  command(command: string, ...args: unknown[]): Promise<unknown> {
    return this.sendRequest("workspace/executeCommand", { command, arguments: args });
  }
}

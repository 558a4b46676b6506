// The language client, and where it differs from the library's defaults.

import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  ErrorHandler,
  InitializeParams,
  InlineCompletionList,
  LanguageClient,
  Middleware,
} from "vscode-languageclient/node";

const SELECTOR = [{ scheme: "file" }, { scheme: "untitled" }];

export function isServed(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SELECTOR, document) > 0;
}

export class Client extends LanguageClient {
  private shownAt = "";

  constructor(command: string, outputChannel: vscode.LogOutputChannel, errorHandler: ErrorHandler) {
    const middleware: Middleware = {
      provideCompletionItem: () => null, // the menu would only repeat the ghost text, and hide it
      // The answer would hold the workspace's settings, which could name a model that then gets the user's code.
      workspace: { configuration: (params) => params.items.map(() => null) },
      provideInlineCompletionItems: (...request) => this.suggest(...request),
    };
    // Started in the workspace, a relative path could name one of the workspace's files.
    const server = { command, options: { cwd: homedir() } };
    super("lsp-ai", "lsp-ai", server, { documentSelector: SELECTOR, outputChannel, errorHandler, middleware });
  }

  /** The library's own pop-ups come three at a time, and name no cause. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { lspAi: { status: true } };
  }

  private readonly suggest: NonNullable<Middleware["provideInlineCompletionItems"]> = async (
    document,
    position,
    context,
    token,
    next,
  ) => {
    const place = JSON.stringify([document.uri, document.version, position]);
    // Cycling reaches us as an explicit request at the place of the suggestion on show.
    const isExplicit = context.triggerKind === vscode.InlineCompletionTriggerKind.Invoke;
    if (isExplicit && place === this.shownAt && !context.selectedCompletionInfo) {
      const params = this.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
      const found = await this.sendRequest<InlineCompletionList | null>("lspAi/candidates", params, token);
      return this.protocol2CodeConverter.asInlineCompletionResult(found, token);
    }
    const found = await next(document, position, context, token);
    this.shownAt = (Array.isArray(found) ? found : found?.items)?.length ? place : "";
    return found;
  };
}

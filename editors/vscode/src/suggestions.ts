// Ghost text. VS Code draws it and takes it; we tell the server what else happens, and bring in what it sends later.

import * as vscode from "vscode";
import { InlineCompletionItem, InlineCompletionList, Middleware, Position } from "vscode-languageclient/node";
import { activeEditor, Client } from "./client";
import { Server } from "./server";

const REST_MS = 250;
const SLOW_MS = 2000;

interface Refresh {
  uri: string;
  version: number;
  position: Position;
  items: InlineCompletionItem[];
}

/** What we last gave VS Code. It asks again whenever the mouse is over the text, and then gets the same. */
interface Shown {
  place: string;
  items: vscode.InlineCompletionItem[];
  candidates?: vscode.InlineCompletionItem[];
}

function placeOf(document: vscode.TextDocument, position: vscode.Position): string {
  return JSON.stringify([document.uri, document.version, position.line, position.character]);
}

function placeOfCursor(): string | undefined {
  const editor = activeEditor();
  return editor && placeOf(editor.document, editor.selection.active);
}

async function converted(client: Client, items: InlineCompletionItem[]): Promise<vscode.InlineCompletionItem[]> {
  const found = await client.protocol2CodeConverter.asInlineCompletionResult({ items });
  return Array.isArray(found) ? found : (found?.items ?? []);
}

export class Suggestions {
  /** Whether the model has kept a key waiting for long. */
  isSlow = false;
  readonly changed = new vscode.EventEmitter<void>();
  private shown?: Shown;
  private waiting = 0;
  private restTimer?: NodeJS.Timeout;
  private slowTimer?: NodeJS.Timeout;

  constructor(private readonly server: Server) {
    server.middleware.provideInlineCompletionItems = this.provide;
    server.onNotification("lspAi/refresh", (client, params: Refresh) => this.refresh(client, params));
  }

  /** VS Code does not say whether it shows them, but it does if they fit the cursor. */
  get isShowing(): boolean {
    return this.shown !== undefined && this.shown.place === placeOfCursor();
  }

  private readonly provide: NonNullable<Middleware["provideInlineCompletionItems"]> = async (
    document,
    position,
    context,
    token,
    next,
  ) => {
    const place = placeOf(document, position);
    if (place === this.shown?.place && !context.selectedCompletionInfo) {
      return this.shown.items;
    }
    const found = await this.timed(next(document, position, context, token));
    if (token.isCancellationRequested) {
      return null;
    }
    const items = Array.isArray(found) ? found : (found?.items ?? []);
    this.remember(items.length && !context.selectedCompletionInfo ? { place, items } : undefined);
    return items;
  };

  private async timed<T>(answer: T | Thenable<T>): Promise<T> {
    this.slowTimer ??= setTimeout(() => this.setSlow(this.waiting > 0), SLOW_MS);
    this.waiting++;
    try {
      return await answer;
    } finally {
      this.waiting--;
      if (!this.waiting) {
        this.setSlow(false);
      }
    }
  }

  private setSlow(isSlow: boolean): void {
    clearTimeout(this.slowTimer);
    this.slowTimer = undefined;
    if (isSlow !== this.isSlow) {
      this.isSlow = isSlow;
      this.server.changed.fire();
    }
  }

  private remember(shown: Shown | undefined): void {
    this.shown = shown;
    void vscode.commands.executeCommand("setContext", "lsp-ai.suggesting", shown !== undefined);
    this.changed.fire();
  }

  /** The stable API has no way to change what is on show, other than to have it asked for again. */
  private async show(shown: Shown): Promise<void> {
    if (shown.place === placeOfCursor() && shown.items.length) {
      this.remember(shown);
      await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
      await vscode.commands.executeCommand("editor.action.inlineSuggest.trigger");
    }
  }

  private async refresh(client: Client, { uri, version, position, items }: Refresh): Promise<void> {
    const document = activeEditor()?.document;
    if (document?.version === version && client.code2ProtocolConverter.asUri(document.uri) === uri) {
      const place = placeOf(document, client.protocol2CodeConverter.asPosition(position));
      if (place === this.shown?.place && !this.shown.candidates) {
        await this.show({ place, items: await converted(client, items) });
      }
    }
  }

  async cycle(step: number): Promise<void> {
    const editor = activeEditor();
    const client = this.server.running;
    const shown = this.shown;
    if (!editor || !client || !shown) {
      return;
    }
    if (!shown.candidates) {
      const params = client.at(editor.document, editor.selection.active);
      const found = await client.sendRequest<InlineCompletionList | null>("lspAi/candidates", params);
      shown.candidates = await converted(client, found?.items ?? []);
    }
    const { place, candidates } = shown;
    const index = Math.max(0, candidates.indexOf(shown.items[0]));
    const next = (index + step + candidates.length) % candidates.length;
    await this.show({ place, candidates, items: candidates.slice(next, next + 1) });
  }

  async askForBlock(): Promise<void> {
    this.remember(undefined);
    await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
    await vscode.commands.executeCommand("editor.action.inlineSuggest.trigger");
  }

  async dismiss(): Promise<void> {
    const editor = activeEditor();
    const client = this.server.running;
    if (editor && client) {
      void client.sendNotification("lspAi/dismiss", client.at(editor.document, editor.selection.active));
    }
    this.remember(undefined);
    await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
  }

  cursorMoved(): void {
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => {
      const editor = activeEditor();
      const client = this.server.running;
      if (editor && client && !this.isShowing) {
        void client.sendNotification("lspAi/cursor", client.at(editor.document, editor.selection.active));
      }
    }, REST_MS);
  }
}

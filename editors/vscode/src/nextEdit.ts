// The next edit, drawn with decorations, which are in the stable API. Tab takes it only where no ghost text is.

import * as vscode from "vscode";
import { Command, Range } from "vscode-languageclient/node";
import { activeEditor, Client } from "./client";
import { Server } from "./server";
import { Suggestions } from "./suggestions";

const INVOKED = 1;
const AUTOMATIC = 2;
const PAUSE_MS = 300;
const TAKEN_PAUSE_MS = 30;

interface Item {
  text: string;
  range: Range;
  textDocument: { uri: string; version: number | null };
  command: Command;
}

interface Offer {
  client: Client;
  uri: vscode.Uri;
  version: number | null; // null in a file that is not open
  edits: vscode.TextEdit[];
  command: Command;
}

const color = (name: string) => new vscode.ThemeColor(name);

/** A decoration's text is one line, in which spaces collapse. */
function drawable(text: string): string {
  return text.replace(/\s*\r?\n\s*/g, " ⏎ ").replace(/\s/g, "\u00a0");
}

export class NextEdit {
  private offer?: Offer;
  private isHidden = false; // by the user, until they edit again or ask
  private timer?: NodeJS.Timeout;
  private asks = 0;
  private askedAt = "";
  private visited = ""; // the line on which the user last jumped or accepted, where Tab no longer indents
  private readonly removed = vscode.window.createTextEditorDecorationType({
    textDecoration: "line-through",
    backgroundColor: color("diffEditor.removedTextBackground"),
  });
  private readonly inserted = vscode.window.createTextEditorDecorationType({
    after: { backgroundColor: color("diffEditor.insertedTextBackground"), color: color("editor.foreground") },
  });
  private readonly pointer = vscode.window.createTextEditorDecorationType({
    after: { color: color("editorGhostText.foreground"), margin: "0 0 0 2em" },
  });

  constructor(
    private readonly server: Server,
    private readonly suggestions: Suggestions,
  ) {}

  edited({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const isOurs = document === activeEditor()?.document || document.uri.toString() === this.offer?.uri.toString();
    if (isOurs && contentChanges.length) {
      this.isHidden = false;
      this.set(undefined);
      this.askAfter(PAUSE_MS, false);
    }
  }

  /** The cursor has moved, or the other language server may now have a fix. */
  moved(isNews = false): void {
    this.draw();
    if (!this.timer && (isNews ? !this.offer : this.line() !== this.askedAt)) {
      this.askAfter(PAUSE_MS, true);
    }
  }

  private line(): string {
    const editor = activeEditor();
    return `${editor?.document.uri}:${editor?.selection.active.line}`;
  }

  private askAfter(ms: number, afterMove: boolean): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.ask(AUTOMATIC, afterMove).catch(() => {}); // the server has gone, which the status says
    }, ms);
  }

  async askAgain(): Promise<void> {
    this.isHidden = false;
    await this.ask(INVOKED, false);
    if (!this.offer) {
      vscode.window.setStatusBarMessage("lsp-ai: there is no next edit", 4000);
    }
  }

  /** An offer that still holds stays, unless the answer brings another. */
  private async ask(triggerKind: number, afterMove: boolean): Promise<void> {
    const editor = activeEditor();
    const client = this.server.running;
    if (!editor || !client) {
      return;
    }
    const ask = ++this.asks;
    this.askedAt = this.line();
    const params = { ...client.at(editor.document, editor.selection.active), context: { triggerKind, afterMove } };
    const items = (await client.sendRequest<{ edits: Item[] }>("textDocument/copilotInlineEdit", params)).edits;
    if (ask !== this.asks || !items.length) {
      return;
    }
    const convert = client.protocol2CodeConverter;
    const { uri, version } = items[0].textDocument;
    const edits = items.map((item) => vscode.TextEdit.replace(convert.asRange(item.range), item.text));
    const offer = { client, uri: convert.asUri(uri), version, edits, command: items[0].command };
    const isAtCursor = `${offer.uri}:${edits[0].range.start.line}` === this.line();
    if (!this.isHidden || isAtCursor) {
      this.set(offer);
    }
  }

  private set(offer: Offer | undefined): void {
    this.asks++;
    this.offer = offer;
    this.draw();
  }

  private fits(editor: vscode.TextEditor): boolean {
    const { uri, version } = editor.document;
    return uri.toString() === this.offer?.uri.toString() && version === this.offer.version;
  }

  private isOnScreen(editor: vscode.TextEditor): boolean {
    const line = this.offer?.edits[0].range.start.line ?? -1;
    return this.fits(editor) && editor.visibleRanges.some(({ start, end }) => start.line <= line && line <= end.line);
  }

  draw(): void {
    const offer = this.suggestions.isShowing ? undefined : this.offer;
    const active = activeEditor();
    for (const editor of vscode.window.visibleTextEditors) {
      const edits = offer && this.fits(editor) ? offer.edits : [];
      const insertions = edits.map(({ range, newText }) => ({
        range: new vscode.Range(range.end, range.end),
        renderOptions: { after: { contentText: drawable(newText) } },
      }));
      editor.setDecorations(
        this.removed,
        edits.map(({ range }) => range),
      );
      editor.setDecorations(this.inserted, insertions);
      const points = offer && editor === active && !this.isOnScreen(editor);
      editor.setDecorations(this.pointer, points ? [this.pointerIn(editor, offer)] : []);
    }
    const cursor = active?.selection.active;
    const isIndenting = cursor && !active.document.lineAt(cursor.line).text.slice(0, cursor.character).trim();
    void vscode.commands.executeCommand("setContext", "lsp-ai.nextEdit", offer !== undefined);
    void vscode.commands.executeCommand(
      "setContext",
      "lsp-ai.nextEditTakesTab",
      offer && (this.visited === this.line() || !isIndenting),
    );
  }

  private pointerIn(editor: vscode.TextEditor, offer: Offer): vscode.DecorationOptions {
    const isHere = editor.document.uri.toString() === offer.uri.toString();
    const file = isHere ? "" : `${vscode.workspace.asRelativePath(offer.uri)} `;
    const contentText = drawable(`next edit: ${file}line ${offer.edits[0].range.start.line + 1} (Tab)`);
    const { end } = editor.document.lineAt(editor.selection.active.line).range;
    return { range: new vscode.Range(end, end), renderOptions: { after: { contentText } } };
  }

  /** Accepts an edit that is on the screen, and jumps to any other. */
  async step(): Promise<void> {
    const offer = this.offer;
    const editor = activeEditor();
    if (!offer || !editor) {
      return;
    }
    if (this.isOnScreen(editor)) {
      void offer.client.command(offer.command.command, ...(offer.command.arguments ?? []));
      await editor.edit((builder) => offer.edits.forEach(({ range, newText }) => builder.replace(range, newText)));
      this.visited = this.line();
      return this.askAfter(TAKEN_PAUSE_MS, false);
    }
    const { start } = offer.edits[0].range;
    await vscode.window.showTextDocument(offer.uri, { selection: new vscode.Range(start, start), preview: false });
    this.visited = this.line();
    await this.ask(AUTOMATIC, true); // about the text that the editor really has
  }

  async applyAll(): Promise<void> {
    const offer = this.offer;
    this.set(undefined);
    await this.server.require().command("lsp-ai.applyAllNextEdits", ...(offer?.command.arguments ?? []));
  }

  /** The server is not told, since the key is often pressed from habit. */
  hide(): void {
    this.isHidden = true;
    this.set(undefined);
  }

  dispose(): void {
    clearTimeout(this.timer);
    [this.removed, this.inserted, this.pointer].forEach((each) => each.dispose());
  }
}

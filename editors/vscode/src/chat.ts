// A chat, as a Markdown page beside the code. The server holds the turns.

import * as vscode from "vscode";
import { ProgressType, Range } from "vscode-languageclient/node";
import { activeEditor } from "./client";
import { Reviews } from "./review";
import { Server } from "./server";

export const SCHEME = "lsp-ai-chat";
const PAGE = vscode.Uri.from({ scheme: SCHEME, path: "/lsp-ai chat.md" });
const PIECE = new ProgressType<{ text: string }>();

export class Chat implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private id = "";
  private page = "";
  private subject?: { document: vscode.TextDocument; range: vscode.Range };
  private answering?: vscode.CancellationTokenSource;
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly server: Server,
    private readonly reviews: Reviews,
  ) {}

  provideTextDocumentContent(): string {
    return this.page;
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const lens = (line: number, title: string, name: string, ...args: unknown[]) =>
      new vscode.CodeLens(document.lineAt(line).range, { title, command: `lsp-ai.${name}`, arguments: args });
    const text = document.getText();
    const blocks = [...text.matchAll(/^ *(`{3,}).*\n[^]*?^ *\1 *$/gm)];
    return [
      ...blocks.map((block) => lens(document.positionAt(block.index).line, "Apply", "applyCode", block[0])),
      this.answering
        ? lens(document.lineCount - 1, "Stop", "stopChat")
        : lens(document.lineCount - 1, "Write a message", "chat"),
    ];
  }

  private write(page: string): void {
    this.page = page;
    this.changed.fire(PAGE);
  }

  /** From a file, the chat turns to its selection or cursor. Closing the page ends the chat. */
  async ask(): Promise<void> {
    const editor = activeEditor();
    const message = await vscode.window.showInputBox({
      title: "Chat",
      prompt: "Name a file with @, as in @src/app.py",
    });
    if (!message?.trim()) {
      return;
    }
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const tab = tabs.find(({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === SCHEME);
    this.stop();
    if (!tab) {
      this.id = String(Date.now());
      this.write("");
    }
    if (editor) {
      this.subject = { document: editor.document, range: editor.selection };
    }
    const answered = this.send(message);
    const viewColumn = tab?.group.viewColumn ?? vscode.ViewColumn.Beside;
    const shown = vscode.window.showTextDocument(PAGE, { viewColumn, preview: false });
    await Promise.all([shown.then(() => this.changed.fire(PAGE)), answered]); // it misses changes while it opens
  }

  private async send(message: string): Promise<void> {
    const client = this.server.require();
    const subject = this.subject && !this.subject.document.isClosed ? this.subject : undefined;
    const place = subject ? client.over(subject.document, subject.range) : {};
    const params = {
      id: this.id,
      message,
      continues: this.page !== "",
      ...place,
      partialResultToken: `chat/${Date.now()}`,
    };
    const head = `${this.page}## You\n\n${message}\n\n## lsp-ai\n\n`;
    const answering = (this.answering = new vscode.CancellationTokenSource());
    let reply = "";
    this.write(head);
    const listener = client.onProgress(PIECE, params.partialResultToken, ({ text }) => {
      if (this.answering === answering) {
        this.write(head + (reply += text));
      }
    });
    try {
      reply = (await client.sendRequest<{ text: string }>("lspAi/chat", params, answering.token)).text;
    } catch (error) {
      reply += `${reply && "\n\n"}(${(error as Error).message})`;
    }
    listener.dispose();
    if (this.answering === answering) {
      this.answering = undefined;
      this.write(`${head}${reply}\n\n`);
    }
  }

  stop(): void {
    if (this.answering) {
      this.answering.cancel();
      this.answering = undefined;
      this.write(`${this.page}\n\n(stopped)\n\n`);
    }
  }

  /** Without a block, it is that of the last reply. */
  async apply(block?: string): Promise<void> {
    if (!this.subject || this.subject.document.isClosed) {
      throw new Error("the code's file has been closed; start the chat from there again");
    }
    const client = this.server.require();
    const { document, range } = this.subject;
    const params = { id: this.id, block, ...client.over(document, range) };
    const found = await client.sendRequest<{ range: Range; code: string }>("lspAi/codeBlock", params);
    await this.reviews.start(
      document,
      client.protocol2CodeConverter.asRange(found.range),
      "the chat's code",
      found.code,
    );
  }
}

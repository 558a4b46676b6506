// A rewrite, in a diff editor that stands in its file's place. The server holds the verdicts.

import * as vscode from "vscode";
import { Client } from "./client";
import { Server } from "./server";

export const SCHEME = "lsp-ai-review";
const KEYS = "y accept, n reject, a accept the rest, q reject the rest, u undo, r refine";

type Verdict = "undecided" | "accepted" | "rejected";

interface View {
  lines: { text: string; hunk: number }[];
  verdicts: Verdict[];
  current: number;
  result?: { oldText: string; changes: { start: number; removed: number; lines: string[] }[] };
}

interface Open {
  id: string;
  document: vscode.TextDocument;
  range: vscode.Range;
  lines: string[]; // of the whole file, when it was asked for
  view: View;
}

function linesOf(document: vscode.TextDocument): string[] {
  return document.getText().split(/\r\n|\n/);
}

/** The left side has only the accepted hunks, so what is left to decide is all that differs. */
function side({ lines, range, view }: Open, name: string): { text: string; currentLine: number } {
  const shown = lines.slice(0, range.start.line);
  let currentLine;
  for (const { text, hunk } of view.lines) {
    const verdict = view.verdicts[hunk - 1];
    const isNew = verdict === "accepted" || (verdict === "undecided" && name === "new");
    currentLine ??= hunk === view.current ? shown.length : undefined;
    if (text[0] === " " || (text[0] === "+") === isNew) {
      shown.push(text.slice(1));
    }
  }
  return { text: [...shown, ...lines.slice(range.end.line + 1)].join("\n"), currentLine: currentLine ?? 0 };
}

export class Reviews implements vscode.TextDocumentContentProvider {
  private open?: Open;
  private count = 0;
  private steps: Promise<unknown> = Promise.resolve();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly status = vscode.window.createStatusBarItem("review", vscode.StatusBarAlignment.Left);

  constructor(private readonly server: Server) {}

  provideTextDocumentContent(uri: vscode.Uri): string {
    const [id, name] = uri.query.split("/");
    return this.open?.id === id ? side(this.open, name).text : "";
  }

  /** With the file's name, which gives it the file's colours. */
  private uri({ id, document }: Open, name: string): vscode.Uri {
    return vscode.Uri.from({ scheme: SCHEME, path: document.uri.path, query: `${id}/${name}` });
  }

  /** `code` is put in the range as it is, in place of a model's reply to the instruction. */
  async start(document: vscode.TextDocument, range: vscode.Range, instruction: string, code?: string): Promise<void> {
    const id = String(++this.count);
    const lines = linesOf(document);
    const view = await this.ask(this.server.require(), { id, document, range }, instruction, code);
    if (view) {
      await this.close();
      const open = (this.open = { id, document, range, lines, view });
      const [left, right] = [this.uri(open, "old"), this.uri(open, "new")];
      for (const uri of [left, right]) {
        await vscode.languages.setTextDocumentLanguage(
          await vscode.workspace.openTextDocument(uri),
          document.languageId,
        );
      }
      const viewColumn = vscode.window.visibleTextEditors.find((each) => each.document === document)?.viewColumn;
      await vscode.commands.executeCommand("vscode.diff", left, right, `Review: ${instruction}`, {
        viewColumn,
        preview: false,
      });
      this.draw(open);
    }
  }

  private async ask(
    client: Client,
    { id, document, range }: Pick<Open, "id" | "document" | "range">,
    instruction: string,
    code?: string,
  ): Promise<View | undefined> {
    const params = { id, ...client.over(document, range), instruction, code, wholeLines: true };
    const options = { location: vscode.ProgressLocation.Notification, title: "lsp-ai: rewriting", cancellable: true };
    return vscode.window.withProgress(options, (_, token) =>
      client.sendRequest<View>("lspAi/review", params, token).catch((error) => {
        if (!token.isCancellationRequested) {
          throw error;
        }
        return undefined;
      }),
    );
  }

  private draw(open: Open): void {
    this.changed.fire(this.uri(open, "old"));
    this.changed.fire(this.uri(open, "new"));
    this.status.text = `Change ${open.view.current} of ${open.view.verdicts.length}: ${KEYS}`;
    this.status.show();
    const editor = vscode.window.visibleTextEditors.find(({ document }) => document.uri.query === `${open.id}/new`);
    const start = new vscode.Position(side(open, "new").currentLine, 0);
    if (editor) {
      editor.selection = new vscode.Selection(start, start);
      editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  /** Keys are taken in turn, since each is for the hunk that the last one leaves. */
  step(step: string): Promise<void> {
    const taken = this.steps.then(async () => {
      const open = this.open;
      if (open) {
        open.view = await this.server.require().sendRequest<View>("lspAi/reviewStep", { id: open.id, step });
        this.draw(open);
        await this.finish(open);
      }
    });
    this.steps = taken.catch(() => {});
    return taken;
  }

  async refine(): Promise<void> {
    const open = this.open;
    const instruction = open && (await vscode.window.showInputBox({ title: "Refine" }));
    if (open && instruction?.trim()) {
      open.range = this.rangeNow(open);
      open.lines = linesOf(open.document);
      open.view = (await this.ask(this.server.require(), open, instruction)) ?? open.view;
      this.draw(open);
    }
  }

  /** Lines may have come or gone above it. */
  private rangeNow({ document, range, lines }: Open): vscode.Range {
    const now = linesOf(document);
    const old = lines.slice(range.start.line, range.end.line + 1);
    const shift = [0, now.length - lines.length].find((by) =>
      old.every((line, n) => now[range.start.line + by + n] === line),
    );
    if (shift === undefined) {
      throw new Error("those lines have changed; undo that and press a, or close the review");
    }
    return new vscode.Range(range.start.translate(shift), range.end.translate(shift));
  }

  private async finish(open: Open): Promise<void> {
    const { result } = open.view;
    if (!result) {
      return;
    }
    if (result.changes.length) {
      const { start, end } = this.rangeNow(open);
      const lines = result.oldText.split("\n");
      for (const change of [...result.changes].reverse()) {
        lines.splice(change.start, change.removed, ...change.lines);
      }
      const edit = new vscode.WorkspaceEdit();
      edit.replace(
        open.document.uri,
        new vscode.Range(start.with({ character: 0 }), open.document.lineAt(end.line).range.end),
        lines.join("\n"),
      );
      if (!(await vscode.workspace.applyEdit(edit))) {
        throw new Error("VS Code did not apply the rewrite");
      }
    }
    await this.close();
    await vscode.window.showTextDocument(open.document);
  }

  private tabs(): vscode.Tab[] {
    const all = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    return all.filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME);
  }

  private async close(): Promise<void> {
    this.open = undefined;
    this.status.hide();
    await vscode.window.tabGroups.close(this.tabs());
  }

  tabsChanged({ closed }: vscode.TabChangeEvent): void {
    const isOurs = ({ input }: vscode.Tab) =>
      input instanceof vscode.TabInputTextDiff && input.modified.query === `${this.open?.id}/new`;
    if (closed.some(isOurs) && !this.tabs().length) {
      void this.close();
    }
  }

  dispose(): void {
    this.status.dispose();
  }
}

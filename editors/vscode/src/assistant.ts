// What needs a chat model. A user who has none hears so before writing anything.

import * as vscode from "vscode";
import { activeEditor } from "./client";
import { Reviews } from "./review";
import { Server } from "./server";

const DOWNLOAD = "Download One (1.1 GB)";

interface Repository {
  rootUri: vscode.Uri;
  inputBox: { value: string };
}

export async function hasChatModel(server: Server): Promise<boolean> {
  const client = server.require();
  if ((await server.status())?.chatModel) {
    return true;
  }
  const choice = await vscode.window.showInformationMessage(
    "lsp-ai: this needs a chat model, and none is set up",
    DOWNLOAD,
  );
  return choice === DOWNLOAD && (await client.command("lsp-ai.setUpChat").then(() => true));
}

/** Without a selection, of the cursor's line. */
export async function rewrite(server: Server, reviews: Reviews): Promise<void> {
  const editor = activeEditor();
  if (!editor) {
    throw new Error("open a file first");
  }
  const { document, selection } = editor;
  const endsWithLineBreak = !selection.isSingleLine && selection.end.character === 0;
  const whole = endsWithLineBreak
    ? selection.with({ end: document.lineAt(selection.end.line - 1).range.end })
    : selection;
  const range = selection.isEmpty ? document.lineAt(selection.active.line).range : whole;
  const instruction = (await hasChatModel(server)) && (await vscode.window.showInputBox({ title: "Rewrite" }));
  if (instruction && instruction.trim()) {
    await reviews.start(document, range, instruction);
  }
}

/** `from` is the repository whose button was pressed. What the user has written by the time of the reply stays. */
export async function writeCommitMessage(server: Server, from?: { rootUri?: vscode.Uri }): Promise<void> {
  const git = await vscode.extensions.getExtension("vscode.git")?.activate();
  const inside = from?.rootUri ?? vscode.window.activeTextEditor?.document.uri;
  const api = git?.enabled ? git.getAPI(1) : undefined;
  const repository: Repository | undefined = (inside && api?.getRepository(inside)) ?? api?.repositories[0];
  if (!repository) {
    throw new Error("there is no git repository here");
  }
  if (await hasChatModel(server)) {
    const client = server.require();
    const params = { rootUri: client.code2ProtocolConverter.asUri(repository.rootUri) };
    const { text } = await vscode.window.withProgress({ location: vscode.ProgressLocation.SourceControl }, () =>
      client.sendRequest<{ text: string }>("lspAi/commitMessage", params),
    );
    repository.inputBox.value = [text, repository.inputBox.value].filter(Boolean).join("\n\n");
  }
}

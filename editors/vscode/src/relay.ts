// Passes the server's questions on to VS Code's other language servers.

import * as vscode from "vscode";
import { Position, TextDocumentIdentifier } from "vscode-languageclient/node";
import { Client } from "./client";
import { Server } from "./server";

const MOST_DIAGNOSTICS = 3;
const MOST_ACTIONS = 3;
const { Text, Keyword, Snippet } = vscode.CompletionItemKind;

interface Question {
  textDocument: TextDocumentIdentifier;
  position: Position;
  firstLine: number;
  lastLine: number;
}

async function answersAt<T>(
  provider: string,
  client: Client,
  { textDocument, position }: Question,
): Promise<T | undefined> {
  const convert = client.protocol2CodeConverter;
  return vscode.commands.executeCommand<T>(
    `vscode.execute${provider}Provider`,
    convert.asUri(textDocument.uri),
    convert.asPosition(position),
  );
}

async function locations(provider: string, client: Client, question: Question) {
  const found = await answersAt<(vscode.Location | vscode.LocationLink)[]>(provider, client, question);
  return (found ?? []).map((each) => {
    const [uri, range] =
      "targetUri" in each ? [each.targetUri, each.targetSelectionRange ?? each.targetRange] : [each.uri, each.range];
    const convert = client.code2ProtocolConverter;
    return { uri: convert.asUri(uri), position: convert.asPosition(range.start), encoding: "utf-16" };
  });
}

async function members(client: Client, question: Question): Promise<string[]> {
  const found = await answersAt<vscode.CompletionList>("CompletionItem", client, question);
  return (found?.items ?? [])
    .filter(({ kind }) => kind !== undefined && ![Text, Keyword, Snippet].includes(kind))
    .map(({ label }) => (typeof label === "string" ? label : label.label).replace(/\?$/, ""));
}

async function fixes(client: Client, { textDocument, firstLine, lastLine }: Question) {
  const uri = client.protocol2CodeConverter.asUri(textDocument.uri);
  const diagnostics = vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .filter(({ range }) => firstLine <= range.start.line && range.start.line <= lastLine);
  const found = [];
  for (const { range } of diagnostics.slice(0, MOST_DIAGNOSTICS)) {
    const command = "vscode.executeCodeActionProvider";
    const actions = await vscode.commands.executeCommand<vscode.CodeAction[]>(
      command,
      uri,
      range,
      "quickfix",
      MOST_ACTIONS,
    );
    for (const { title, edit } of actions) {
      if (edit?.size === 1 && edit.has(uri)) {
        const edits = edit
          .get(uri)
          .map(({ range, newText }) => ({ range: client.code2ProtocolConverter.asRange(range), newText }));
        found.push({ title, edits, encoding: "utf-16" });
      }
    }
  }
  return found;
}

export function relay(server: Server): void {
  server.onRequest("lspAi/references", (client, question: Question) => locations("Reference", client, question));
  server.onRequest("lspAi/definitions", (client, question: Question) => locations("Definition", client, question));
  server.onRequest("lspAi/members", members);
  server.onRequest("lspAi/fixes", fixes);
}

// Starts the server, starts it again, and says why when it cannot.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  ErrorHandler,
  MessageType,
  Middleware,
  ShowMessageParams,
} from "vscode-languageclient/node";
import { Client } from "./client";

const MOST_CRASHES = 3;
const CRASHES_WITHIN_MS = 180_000;
const STOP_WAIT_MS = 5000;
const START_WAIT_MS = 30_000;

export interface Status {
  models: { name: string; state: string; error: string | null }[];
  off?: string | null;
  settingsError?: string | null;
  chatModel?: string | null;
}

/** `lsp-ai setup vscode` puts its own path into the extension's folder. */
function installedCommand(folder: vscode.Uri): string {
  return JSON.parse(readFileSync(vscode.Uri.joinPath(folder, "command.json").fsPath, "utf8"));
}

/** `get` would take a workspace's value in some of its spellings, whatever the setting's scope. */
function configuredCommand(folder: vscode.Uri): string {
  const setting = String(vscode.workspace.getConfiguration("lsp-ai").inspect("path")?.globalValue ?? "");
  const path = setting.trim().replace(/^(["'])(.*)\1$/, "$2");
  return path.replace(/^~(?=[\\/])/, homedir) || installedCommand(folder);
}

export class Server {
  /** Why it is not running, once that is known. */
  failure?: string;
  private client?: Client;
  private stopping?: Promise<void>;
  private crashes: number[] = [];
  /** The user's off and on commands by URI, with "" for all files. A new server process is given them again. */
  private switches = new Map<string, boolean>();
  readonly changed = new vscode.EventEmitter<void>();
  readonly middleware: Middleware = {};
  private readonly subscriptions: ((client: Client) => void)[] = [];

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly folder: vscode.Uri,
  ) {
    this.onNotification("lspAi/statusChanged", () => this.changed.fire());
  }

  get running(): Client | undefined {
    return this.client?.isRunning() ? this.client : undefined;
  }

  /** For something that the user has asked for. */
  require(): Client {
    if (!this.running) {
      throw new Error(this.failure ?? "the server is still starting");
    }
    return this.running;
  }

  /** These hold for each server process. */
  onNotification<P>(method: string, handler: (client: Client, params: P) => unknown): void {
    this.subscriptions.push((client) => client.onNotification(method, (params: P) => void handler(client, params)));
  }

  onRequest<P>(method: string, handler: (client: Client, params: P) => Promise<unknown>): void {
    this.subscriptions.push((client) => client.onRequest(method, (params: P) => handler(client, params)));
  }

  async restart(): Promise<void> {
    await this.stop();
    if (!this.client) {
      void this.start(); // a program that never answers must not hold up the next restart
    }
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // If it is not running or does not answer, the library ends the process.
    await (this.stopping = client?.dispose(STOP_WAIT_MS).catch(() => {}) ?? this.stopping);
  }

  async status(document?: vscode.TextDocument): Promise<Status | undefined> {
    const params = document ? { textDocument: { uri: document.uri.toString() } } : {};
    return this.client?.isRunning() ? this.client.sendRequest<Status>("lspAi/status", params) : undefined;
  }

  async turn(on: boolean, document?: vscode.TextDocument): Promise<void> {
    if (!document) {
      this.switches.clear();
    }
    const uri = document?.uri.toString() ?? "";
    this.switches.set(uri, on);
    if (this.client?.isRunning()) {
      await this.send(this.client, uri, on);
    }
  }

  private send(client: Client, uri: string, on: boolean): Promise<unknown> {
    return client.command(on ? "lsp-ai.on" : "lsp-ai.off", ...(uri ? [{ uri }] : []));
  }

  private say({ type, message }: ShowMessageParams): void {
    const isError = type === MessageType.Error;
    this.log[isError ? "error" : "info"](message);
    void (isError ? vscode.window.showErrorMessage(message) : vscode.window.showInformationMessage(message));
  }

  private async start(): Promise<void> {
    const command = configuredCommand(this.folder);
    let hasStarted = false;
    const handler: ErrorHandler = {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => {
        if (hasStarted && this.client === client) {
          this.crashed();
        }
        return { action: CloseAction.DoNotRestart, handled: true, message: "The server ended." };
      },
    };
    const client = (this.client = new Client(command, this.log, handler, this.middleware));
    this.subscriptions.forEach((subscribe) => subscribe(client));
    client.onNotification("window/showMessage", (params: ShowMessageParams) => this.say(params));
    const patience = setTimeout(() => {
      if (this.client === client) {
        this.fail(`"${command}" does not answer; check that it is lsp-ai`);
      }
    }, START_WAIT_MS);
    this.failure = undefined;
    this.changed.fire();
    try {
      await client.start();
      hasStarted = true;
      this.failure = undefined;
      this.log.info(`${command} is running`);
      await Promise.all([...this.switches].map(([uri, on]) => this.send(client, uri, on)));
      this.changed.fire();
    } catch (error) {
      if (!hasStarted && this.client === client) {
        this.cannotStart(command, String(error));
      }
    } finally {
      clearTimeout(patience);
    }
  }

  private cannotStart(command: string, error: string): void {
    const advice = "put its full path in the setting lsp-ai.path";
    if (error.includes("ENOENT")) {
      this.fail(`cannot find the program "${command}"; install lsp-ai, and ${advice}`);
    } else if (/EACCES|ENOTDIR/.test(error)) {
      this.fail(`"${command}" is not a program that can be run; find lsp-ai, and ${advice}`);
    } else {
      this.fail(`"${command}" ended as it started; the log says why`);
    }
  }

  private crashed(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASHES_WITHIN_MS), now];
    if (this.crashes.length > MOST_CRASHES) {
      this.crashes = [];
      return this.fail("the server keeps stopping, and was not started again; the log says why");
    }
    this.log.warn("the server stopped");
    if (this.crashes.length === 1) {
      void vscode.window.showWarningMessage("lsp-ai: the server stopped, and is being started again");
    }
    void this.restart();
  }

  private fail(reason: string): void {
    this.failure = reason;
    this.log.error(reason);
    this.changed.fire();
    void vscode.window.showErrorMessage(`lsp-ai: ${reason}`, "Open the Setting", "Show the Log").then((choice) => {
      if (choice === "Show the Log") {
        this.log.show();
      } else if (choice) {
        // In a remote window, only the remote machine's page has the setting.
        const page = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
        void vscode.commands.executeCommand(`workbench.action.${page}`, { query: "lsp-ai.path" });
      }
    });
  }
}

// The item in the status bar.

import * as vscode from "vscode";
import { activeEditor } from "./client";
import { Server, Status } from "./server";
import { Suggestions } from "./suggestions";

interface Summary {
  icon: string;
  word: string;
  detail: string;
}

const STARTING: Summary = { icon: "loading~spin", word: "starting", detail: "the server is starting" };

function summarise({ models, off, settingsError }: Status, isSlow: boolean): Summary {
  const detail = models.map((model) => `${model.name}: ${model.error ?? model.state}`).join("; ") || "no model is set";
  const busy = models.find((model) => model.state === "downloading" || model.state === "loading");
  if (settingsError) {
    return { icon: "warning", word: "error", detail: settingsError };
  } else if (off) {
    return { icon: "circle-slash", word: "off", detail: off };
  } else if (models.some((model) => model.state === "error")) {
    return { icon: "warning", word: "error", detail };
  } else if (isSlow && !busy) {
    return { icon: "loading~spin", word: "waiting", detail: "the model has not answered yet" };
  }
  return busy ? { icon: "loading~spin", word: busy.state, detail } : { icon: "sparkle", word: "", detail };
}

export class StatusItem {
  summary = STARTING;
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  private updates = 0;

  constructor(
    private readonly server: Server,
    private readonly suggestions: Suggestions,
  ) {
    this.item.name = "lsp-ai";
    this.item.command = "lsp-ai.showMenu";
  }

  async update(): Promise<void> {
    const update = ++this.updates;
    const status = await this.server.status(activeEditor()?.document).catch(() => undefined);
    if (update === this.updates) {
      const failure = this.server.failure;
      const running = status ? summarise(status, this.suggestions.isSlow) : STARTING;
      this.summary = failure ? { icon: "error", word: "stopped", detail: failure } : running;
      this.item.text = `$(${this.summary.icon}) lsp-ai ${this.summary.word}`.trim();
      this.item.tooltip = this.summary.detail;
      this.item.show();
    }
  }

  dispose(): void {
    this.item.dispose();
  }
}

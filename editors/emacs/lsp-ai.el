;;; lsp-ai.el --- Ghost text from lsp-ai, through lsp-mode  -*- lexical-binding: t; -*-

;;; Code:

(require 'lsp-mode)
(require 'lsp-inline-completion)

(defvar lsp-ai-command '("lsp-ai")
  "The server's program and its arguments.")

(lsp-register-client
 (make-lsp-client
  :server-id 'lsp-ai
  :new-connection (lsp-stdio-connection (lambda () lsp-ai-command))
  :activation-fn (lambda (&rest _) t)
  :add-on? t                            ; beside the language's own server
  :initialized-fn
  (lambda (workspace)
    ;; The completion menu waits for every server, and ours would only repeat the ghost text.
    (lsp:set-server-capabilities-completion-provider? (lsp--workspace-server-capabilities workspace) nil))))

;; lsp-mode waits for `lsp-idle-delay', and then by default for two seconds of rest.
(setq lsp-inline-completion-idle-delay 0)

;; Only while a suggestion is on show. lsp-mode's own key, C-<return>, does not exist in a terminal.
(lsp-inline-completion--define-key lsp-inline-completion-active-map (kbd "TAB") #'lsp-inline-completion-accept t)

(provide 'lsp-ai)
;;; lsp-ai.el ends here

// The SQL editor. It is a bundle of its own, so that the first rows do not wait for CodeMirror.

import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Compartment, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder, tooltips } from "@codemirror/view";
import { language, type Schema } from "./editor-language.ts";
import { theme } from "./editor-theme.ts";

/** The parts of `Failure` in `crates/protocol` that the editor shows. */
interface Failure {
  message: string;
  span?: { line: number; column: number; endLine: number; endColumn: number };
}

export class Editor {
  #view: EditorView;
  #language = new Compartment();

  constructor(parent: Element, onChange: (text: string) => void, onRun: () => void) {
    const run = (): boolean => {
      onRun();
      return true;
    };
    this.#view = new EditorView({
      parent,
      extensions: [
        keymap.of([
          { key: "Ctrl-Enter", run },
          { key: "Meta-Enter", run },
          { key: "Tab", run: acceptCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        this.#language.of(language([])),
        autocompletion({ icons: false }),
        bracketMatching(),
        closeBrackets(),
        history(),
        lineNumbers(),
        placeholder("SELECT …"),
        theme,
        tooltips({ position: "fixed" }),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString())),
      ],
    });
  }

  setText(text: string): void {
    const { doc } = this.#view.state;
    if (text !== doc.toString()) this.#view.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }

  focus(): void {
    // Inside another page, taking the focus would also scroll that page.
    if (window === top || document.hasFocus()) this.#view.focus();
  }

  setSchemas(schemas: Schema[]): void {
    this.#view.dispatch({ effects: this.#language.reconfigure(language(schemas)) });
  }

  markFailure(failure?: Failure): void {
    const { state } = this.#view;
    const marks: Diagnostic[] = [];
    if (failure?.span) {
      const { line, column, endLine, endColumn } = failure.span;
      const from = offset(state.doc, line, column);
      const to = Math.max(from, offset(state.doc, endLine, endColumn));
      marks.push({ from, to, severity: "error", message: failure.message });
    }
    const scroll = marks.map(({ from }) => EditorView.scrollIntoView(from));
    this.#view.dispatch(setDiagnostics(state, marks), { effects: scroll });
  }

  destroy(): void {
    this.#view.destroy();
  }
}

/** The worker counts characters from 1. CodeMirror counts UTF-16 units from 0. */
function offset(doc: Text, line: number, column: number): number {
  if (line > doc.lines) return doc.length;
  const { from, text } = doc.line(Math.max(line, 1));
  return from + [...text].slice(0, Math.max(column - 1, 0)).join("").length;
}

// Dresses CodeMirror in the page's colours, which follow the theme by themselves.

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const highlighting = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--syntax-keyword)" },
  { tag: [tags.typeName, tags.standard(tags.name)], color: "var(--accent-text)" },
  { tag: tags.string, color: "var(--syntax-string)" },
  { tag: tags.special(tags.string), color: "inherit" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--syntax-number)" },
  { tag: tags.comment, color: "var(--text-faint)", fontStyle: "italic" },
]);

const frame = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "13px/21px var(--mono)" },
  ".cm-content": { padding: "10px 0", caretColor: "var(--text)" },
  ".cm-gutters": { border: "none", background: "none", color: "var(--text-faint)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "38px", padding: "0 8px" },
  ".cm-placeholder": { color: "var(--text-faint)" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--accent-wash)" },
  ".cm-lintRange-error": {
    background: "var(--danger-wash)",
    textDecoration: "underline wavy var(--danger)",
    textUnderlineOffset: "3px",
  },
  ".cm-tooltip": {
    overflow: "hidden",
    border: "none",
    borderRadius: "8px",
    background: "var(--raised)",
    boxShadow: "var(--shadow)",
  },
  ".cm-diagnostic": { maxWidth: "480px", padding: "8px 12px", border: "none" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { maxHeight: "220px", padding: "4px", font: "12.5px var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { display: "flex", padding: "5px 8px", borderRadius: "5px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-wash)", color: "inherit" },
  ".cm-completionMatchedText": { color: "var(--accent-text)", fontWeight: "600", textDecoration: "none" },
  ".cm-completionDetail": { marginLeft: "auto", paddingLeft: "24px", color: "var(--text-faint)", fontStyle: "normal" },
});

export const theme: Extension = [frame, syntaxHighlighting(highlighting)];

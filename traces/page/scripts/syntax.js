// Colours OpenCL C and C++, a line at a time.

import { html } from "./dom.js";

const KEYWORDS = [
  "(?:__)?(?:kernel|global|local|constant|private|read_only|write_only)",
  "if|else|for|while|do|switch|case|default|break|continue|return|goto|sizeof",
  "const|restrict|volatile|static|inline|typedef|struct|union|enum|unsigned|signed",
  "__(?:global|device|host|shared|constant|restrict)__|template|typename|class|namespace|using",
  "auto|constexpr|void|bool|size_t|event_t|(?:u?(?:char|short|int|long)|half|float|double)(?:[2348]|16)?",
].join("|");

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$))`,
    String.raw`(?<literal>"(?:\\.|[^"\\])*"?|\b\d[\w.]*)`,
    String.raw`(?<keyword>^\s*#\s*\w+|\b(?:${KEYWORDS})\b)`,
  ].join("|"),
  "g",
);

const LONGEST_LINE = 2000;
const MOST_INDENT = 16;

// A long line wraps, and goes on a little further in than it began.
export function code(text, startsInComment = false) {
  const indent = Math.min(text.search(/[^ ]|$/), MOST_INDENT) + 2;
  const style = { paddingLeft: `${indent}ch`, textIndent: `-${indent}ch` };
  return html("div", { style }, highlight(text, startsInComment));
}

function highlight(text, startsInComment) {
  const opening = startsInComment ? "/* " : "";
  const line = opening + (text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text);
  const parts = [];
  let done = opening.length;
  for (const match of line.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    const [start, end] = [Math.max(match.index, done), match.index + match[0].length];
    parts.push(line.slice(done, start), html(`span.${kind}`, line.slice(start, end)));
    done = end;
  }
  return [...parts, line.slice(done)];
}

// For each line, whether it starts inside a block comment.
export function commentStarts(texts) {
  let isInside = false;
  return texts.map((text) => {
    const startsInside = isInside;
    if (text.includes("/*") || text.includes("*/")) {
      const last = [...`${isInside ? "/* " : ""}${text}`.matchAll(TOKEN)].at(-1)?.[0] ?? "";
      isInside = last.startsWith("/*") && !last.slice(2).endsWith("*/");
    }
    return startsInside;
  });
}

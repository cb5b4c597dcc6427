import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { messageTranslations } from "../src/ui/i18n/messages.ts";
import { translateMessage } from "../src/ui/i18n/translate.ts";

const buildVerbatimPart = (text: string) => ({ code: "verbatim", args: { text } });

test("translateMessage translates codes and enum arguments, and leaves other arguments as they are", () => {
  const finding = { outcome: "new", id: "f1", severity: "blocker", note: "fixed $& {id} {cause}" };
  for (const [codes, expected] of [
    [[{ code: "finding.submitted", args: finding }], "f1（阻断）新提出：fixed $& {id} {cause}"],
    [[{ code: "finding.stateChanged", args: { id: "fixed", state: "fixed" } }], "fixed 已修复"],
    [[{ code: "advisor.halted" }, buildVerbatimPart("401: ended")], "已停止：401: ended"],
    [
      [{ code: "review.skipped" }, { code: "review.repeatedFailure", args: { count: "3" } }, buildVerbatimPart("503")],
      "未审查：连续 3 次审查失败：503",
    ],
  ] as const)
    assert.equal(translateMessage({ text: "English", codes: [...codes] }), expected);
});

test("translateMessage returns the English text without codes or with an unknown one", () => {
  for (const codes of [undefined, [], [{ code: "constructor" }], [{ code: "review.skipped" }, { code: "later" }]])
    assert.equal(translateMessage({ text: "ended", codes }), "ended");
});

test("messageTranslations has each code of the Go catalog, with the same placeholders", () => {
  // A test in test/formats keeps this file equal to the catalog.
  const catalog = readFileSync(`${import.meta.dirname}/../../test/formats/testdata/messages.fields`, "utf8");
  const signatures = Object.entries(messageTranslations).map(([code, template]) => {
    const names = new Set([...template.matchAll(/\{(\w+)\}/g)].map(([, name]) => name));
    return `${code}(${[...names].sort().join(",")})`;
  });
  assert.deepEqual(signatures.sort(), catalog.trim().split("\n"));
});

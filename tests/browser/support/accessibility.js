// axe-core, on whatever a tab shows.

import assert from "node:assert/strict";
import axe from "axe-core";

/** Fails at any serious or critical finding, in either theme. `view` names what is shown, for the message. */
export async function assertAccessible(page, view = "the page") {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const findings = [];
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const violations = await page.evaluate(async (colorScheme) => {
      // What is still fading in has less contrast than it will have.
      for (const animation of document.getAnimations()) {
        if (Number.isFinite(animation.effect.getComputedTiming().endTime)) animation.finish();
      }
      // Only colours differ between the themes.
      const rules = colorScheme === "dark" ? { runOnly: ["color-contrast", "link-in-text-block"] } : {};
      return (await window.axe.run({ resultTypes: ["violations"], ...rules })).violations;
    }, colorScheme);
    for (const { id, nodes } of violations.filter(({ impact }) => ["serious", "critical"].includes(impact))) {
      findings.push(`${colorScheme}, ${id}, ${nodes.length} × such as ${nodes[0].html}\n${nodes[0].failureSummary}`);
    }
  }
  assert.ok(findings.length === 0, `axe-core finds fault with ${view}:\n${findings.join("\n\n")}`);
}

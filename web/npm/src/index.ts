// The npm package's entry point. `../lakeglass.d.ts` describes what it exports.

import { defineElement } from "./element.ts";

export { LakeError } from "./error.ts";
export { open } from "./lake.ts";

// A server that renders pages imports it too.
if (typeof customElements !== "undefined") defineElement();

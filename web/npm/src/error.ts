import type { Failure } from "../../../crates/wasm/js/messages.ts";
import type * as api from "../lakeglass.d.ts";

export class LakeError extends Error implements api.LakeError {
  override readonly name = "LakeError";
  readonly kind: api.ErrorKind;
  readonly hint: string | null;
  readonly span: api.LakeError["span"];

  constructor({ kind, message, hint, span }: Failure & Partial<Pick<api.LakeError, "span">>) {
    super(message);
    this.kind = kind as api.ErrorKind;
    this.hint = hint ?? null;
    this.span = span ?? null;
  }
}

export function invalid(message: string, hint?: string): LakeError {
  return new LakeError({ kind: "invalid", message, hint });
}

// What wasm-bindgen generates from `crates/wasm`. The site's build points this name at that output.
declare module "lakeglass:worker-module" {
  export default function init(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  export class Session {
    constructor(headStarts: Map<string, Promise<Response>>, shelf: object, onPanic: (message: string) => void);
    call(id: number, request: unknown, source: unknown, onProgress: (progress: unknown) => void): Promise<unknown>;
    cancel(id: number): void;
  }
}

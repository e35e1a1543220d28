// What wasm-bindgen generates from this folder's crate. The site's build points this name at that output.
declare module "lakeglass:page-module" {
  export default function init(options: { module_or_path: Promise<WebAssembly.Module> }): Promise<unknown>;
  export function start(host: object): void;
}

// index.html, and `css/framed.css` with its imports, as text.
declare module "lakeglass:index" {
  const html: string;
  export default html;
}
declare module "lakeglass:framed-style" {
  const style: string;
  export default style;
}

// Stands in for `import.meta.url` in the build for a classic script tag.

const url = (document.currentScript as HTMLScriptElement).src;

export { url as "import.meta.url" };

/** A stored text. A browser may refuse all storage, and then it lasts as long as the page. */
export function preference(area: 'localStorage' | 'sessionStorage', key: string) {
  let value: string | undefined;
  try {
    value = window[area].getItem(key) ?? undefined;
  } catch {
    // It starts unset.
  }
  return {
    get: () => value,
    set(text: string) {
      value = text;
      try {
        window[area].setItem(key, text);
      } catch {
        // It is kept above.
      }
    },
  };
}

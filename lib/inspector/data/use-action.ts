import { useRef, useState } from 'preact/hooks';
import { toApiError, type ApiError } from './http';

/** Something that the user asks of the server, one at a time. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: ApiError }>({});
  // A second click can come before the next drawing.
  const isRunning = useRef(false);
  function run(action: () => Promise<unknown>): void {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    void action()
      .then(
        () => setState({}),
        (error) => setState({ error: toApiError(error) }),
      )
      .finally(() => (isRunning.current = false));
  }
  return { ...state, run, reset: () => setState({}) };
}

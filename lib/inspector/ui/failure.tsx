import type { ErrorInfo, Problem } from '../../index';
import { Disclosure } from './disclosure';
import { Text, Value } from './value';

/** What a stored failure holds beside its message. The server may have left parts out. */
export function FailureDetails({ cause, index, input }: Problem) {
  return (
    <>
      {cause && <Cause of={cause} />}
      {index !== undefined && (
        <p class="detail">
          <strong>Map index</strong> {index}
        </p>
      )}
      {input !== undefined && (
        <div class="detail">
          <strong>Input</strong> <Value of={input} />
        </div>
      )}
    </>
  );
}

function Cause({ of: { name, code, message, stack, data, cause, errors } }: { of: ErrorInfo }) {
  const kind = [name, code].filter((part) => part !== undefined).join(' ');
  return (
    <>
      <div class="detail">
        <strong>Caused by</strong> {kind && <code>{kind}</code>} <Text of={message} />
        {data !== undefined && data !== message && <Value of={data} />}
        {stack !== undefined && (
          <Disclosure summary="Stack">
            <div class="mono">
              <Text of={stack} />
            </div>
          </Disclosure>
        )}
        {errors?.map((one) => (
          <Cause of={one} />
        ))}
      </div>
      {cause && <Cause of={cause} />}
    </>
  );
}

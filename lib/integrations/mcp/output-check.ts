import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import type { JsonSchemaType } from '@modelcontextprotocol/sdk/validation/types.js';
import { sdk } from './sdk';

/** Says what is wrong with a result, if anything is. */
type OutputCheck = (result: CallToolResult) => string | undefined;

const checks = new WeakMap<Tool, OutputCheck>();

/** Compiled at a tool's first call, so that one broken schema costs no other tool. */
export function outputCheckOf(tool: Tool | undefined): OutputCheck | undefined {
  if (!tool?.outputSchema) return undefined;
  if (!checks.has(tool)) checks.set(tool, compile(asDraft7(tool.outputSchema)));
  return checks.get(tool);
}

/** MCP's schemas are of 2020-12, and the SDK reads draft 7, where it would refuse every tuple. */
function asDraft7(schema: object): JsonSchemaType {
  return JSON.parse(JSON.stringify(schema), (_, part: Record<string, unknown> | null) => {
    if (!Array.isArray(part?.prefixItems)) return part;
    const { prefixItems, items, ...rest } = part;
    return { ...rest, items: prefixItems, additionalItems: items };
  }) as JsonSchemaType;
}

function compile(schema: JsonSchemaType): OutputCheck {
  try {
    // A shared validator would take two schemas with the same `$id` for one.
    const validate = new (sdk().validation.AjvJsonSchemaValidator)().getValidator(schema);
    return ({ structuredContent }) => {
      if (!structuredContent) return 'it has an output schema, but gave no structured content.';
      const { valid, errorMessage } = validate(structuredContent);
      return valid ? undefined : `its result does not match its output schema: ${errorMessage}`;
    };
  } catch (error) {
    const message = 'its output schema cannot be read, so it was not called';
    throw new Error(message, { cause: error });
  }
}

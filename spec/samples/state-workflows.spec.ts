import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Orchestrator } from '../../samples/state-workflows/orchestrator';
import { useMockProvider } from '../integrations/ai/providers';
import { tempFolder } from '../support/helpers';
import { compileInto, startNode } from './processes';

const { mock, script } = useMockProvider();
const ACME = { agentPayload: { accountId: 'acme' } };

describe('the two ways of testing', () => {
  it('calls a node with an assigned client', async () => {
    const workflow = new Orchestrator();
    workflow.llm = { invoke: jest.fn(() => ({ content: '{"type":"sql"}' })) };
    const update = await workflow.classify({ input: 'Show the incidents' });
    expect(update).toMatchObject({ status: 'in_progress', messages: [{ role: 'classifier' }] });
    expect(workflow.llm.invoke).toHaveBeenCalledTimes(1);
  });

  it('executes with createLlm replaced', async () => {
    const workflow = new Orchestrator();
    workflow.config.enableAudit = false;
    const invoke = jest
      .fn(() => ({ content: 'Four hours' }))
      .mockReturnValueOnce({ content: 'rag' });
    jest.spyOn(workflow, 'createLlm').mockReturnValue({ invoke });
    const output = await workflow.execute({ content: 'What is our SLA?', context: ACME });
    expect(output).toEqual({ content: 'Four hours', status: 'success' });
  });
});

describe('the program', () => {
  let main;
  beforeAll(() => (main = join(compileInto(tempFolder()), 'state-workflows/main.js')));

  function run(args, { stdin = '', dotEnv = undefined, env = {} } = {}) {
    const cwd = tempFolder();
    if (dotEnv) writeFileSync(join(cwd, '.env'), dotEnv);
    const program = startNode([main, ...args], env, cwd);
    program.child.stdin.end(stdin);
    return program.ended;
  }

  it.each([
    [2, { tries: 3, status: 'success' }],
    [9, { tries: 4, status: 'error' }],
  ])('runs the retry loop by its mapped name, failing %d times', async (content, output) => {
    const { code, stdout, stderr } = await run(['retry', JSON.stringify({ content })]);
    expect([code, JSON.parse(stdout)]).toEqual([0, output]);
    const audited = stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).action);
    expect(audited).toEqual(['start', 'stop']);
  });

  it('runs the pipeline through a real MCP server, from stdin and a .env as Windows saves it', async () => {
    script({ content: '{"type":"sql"}' });
    const lines = [
      'LLM_PROVIDER=hosted_llm',
      `HOSTED_LLM_BASE_URL="${mock.url}/v1"`,
      'LLM_MODEL=file',
    ];
    const { stdout } = await run([], {
      stdin: `\ufeff${JSON.stringify({ content: 'Any incidents?', context: ACME })}\r\n`,
      dotEnv: `\ufeff${lines.join('\r\n')}\r\n`,
      env: { LLM_MODEL: 'set', AGENT_NAME: 'pipeline' },
    });
    expect(JSON.parse(stdout)).toEqual({
      report: '[{"title":"Printer on fire"},{"title":"VPN is slow"}]',
      repair: 'success after 2 tries',
    });
    expect(mock.getLastRequest().body.model).toBe('set');
  });

  it.each([
    [['--help'], 0, 'Three state workflows'],
    [['{"content":1}'], 2, 'Name a workflow'],
    [['constructor', '{}'], 2, 'There is no workflow "constructor"'],
    [['retry', '{"token":secret}'], 2, 'The input is not JSON at line 1'],
    [['retry', '{}'], 2, 'content'],
    [['orchestrator', '{"content":"Hi"}'], 1, 'OPENAI_API_KEY'],
  ])('answers %j with exit code %d', async (args, code, text) => {
    const result = await run(args);
    expect([result.code, result.stdout + result.stderr]).toEqual([
      code,
      expect.stringContaining(text),
    ]);
  });
});

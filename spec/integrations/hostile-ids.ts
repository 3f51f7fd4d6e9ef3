import { answerAll, Asker, chain, failureOf, output } from '../support/helpers';

export function testHostileIds(open) {
  let storage;
  beforeAll(() => {
    storage = open();
  });
  afterAll(() => storage.close?.());
  const build = (name) =>
    chain([new Asker('ask'), output()], { name })
      .withCheckpointing(storage)
      .build();

  test.each(['*', '%', 'oth_r', 'OTHER', '__proto__', '../other', "' OR ''='", 'a"b\\', '😀'])(
    'the run id %s is only text',
    async (runId) => {
      const workflow = build(`hostile ${runId}`);
      const other = await workflow.run('other', { runId: 'other' });
      expect((await failureOf(workflow.runs.get(runId))).code).toBe('UNKNOWN_RUN');
      const result = await workflow.resume(answerAll(await workflow.run('q', { runId }), 'a'));
      expect(result.getOutputs()).toEqual(['q:a']);
      const [first] = await workflow.checkpoints.list(runId);
      expect((await workflow.checkpoints.get(first.checkpointId)).runId).toBe(runId);
      await workflow.runs.delete(runId);
      expect((await workflow.runs.list()).map((run) => run.runId)).toEqual(['other']);
      expect((await workflow.runs.get('other')).seq).toBe(other.seq);
    },
  );

  test('an id that is not storable text is refused with a code', async () => {
    const workflow = build('unstorable');
    for (const runId of [{ $ne: null }, ['a'], 7, '', 'a\0', '\ud83d', 'x'.repeat(257)]) {
      expect((await failureOf(workflow.run('q', { runId }))).code).toBe('INVALID_OPTION');
      expect((await failureOf(workflow.runs.get(runId))).code).toBe('UNKNOWN_RUN');
      expect((await failureOf(workflow.runs.delete(runId))).code).toBe('UNKNOWN_RUN');
      expect((await failureOf(workflow.runs.list({ cursor: runId }))).code).toBe('INVALID_OPTION');
    }
    expect(await workflow.runs.list()).toEqual([]);
  });
}

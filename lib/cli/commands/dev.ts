import { Supervisor } from '../dev/supervisor';
import { interruption } from '../lifetime';
import { checkIsFile } from '../loading/import-file';
import { countOf, TOKEN_VARIABLE, type Command } from '../options';

export const dev: Command = {
  name: 'dev',
  summary: 'Serve the inspector and the API, and reload on change',
  details: 'It also resumes the runs whose process has died.',
  options: ['port', 'host', 'token', 'workflow', 'store'],
  async perform(args) {
    const { file, store, workflow, host, token = process.env[TOKEN_VARIABLE] || undefined } = args;
    const port = countOf(args, 'port', 0);
    checkIsFile(file);
    return new Supervisor({ file, store, workflow, host, port, token }).run(interruption());
  },
};

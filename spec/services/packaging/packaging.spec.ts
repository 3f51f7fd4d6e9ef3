import { INSTALL_TIMEOUT_MS } from '../support/commands';
import { command } from './command';
import { installing } from './installing';
import { minifying } from './minifying';
import { setUpProjects } from './projects';
import { tools } from './tools';

/* One test file, so that the tools are installed only once. */

beforeAll(setUpProjects, INSTALL_TIMEOUT_MS);

describe('the package', installing);
describe('one decorated program', tools);
describe('a minified bundle', minifying);
describe('the command', command);

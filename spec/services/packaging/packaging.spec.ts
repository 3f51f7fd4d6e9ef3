import { command } from './command';
import { installing } from './installing';
import { minifying } from './minifying';
import { INSTALL_TIMEOUT_MS, setUpProjects } from './projects';
import { tools } from './tools';

/* One test file, so that the package is packed and the tools are installed only once. */

beforeAll(setUpProjects, INSTALL_TIMEOUT_MS);

describe('the package', installing);
describe('one decorated program', tools);
describe('a minified bundle', minifying);
describe('the command', command);

import { testAcrossProcesses } from '../processes/scenarios';
import { newDatabase } from './support/database';

testAcrossProcesses(async () => ({ kind: 'postgres', at: await newDatabase() }));

import { describeSeeds } from '../simulation/seeds';

describeSeeds(100_000, 1000);

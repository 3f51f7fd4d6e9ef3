import tseslint from 'typescript-eslint';
import config from '../../eslint.config.mjs';

/** The project's rules, less those that must first type-check all of lib/. */
export default [...config, tseslint.configs.disableTypeChecked];

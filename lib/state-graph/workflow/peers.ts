/* eslint-disable @typescript-eslint/no-require-imports -- each package is an optional peer */
import type * as Anthropic from '@ai-sdk/anthropic';
import type * as Azure from '@ai-sdk/azure';
import type * as OpenAi from '@ai-sdk/openai';
import type * as Compatible from '@ai-sdk/openai-compatible';
import { missingPeer } from '../../integrations/missing-peer';

export function openAiSdk(): typeof OpenAi {
  try {
    return require('@ai-sdk/openai') as typeof OpenAi;
  } catch (cause) {
    throw missingPeer(cause, 'this.llm', '@ai-sdk/openai', 3);
  }
}

export function anthropicSdk(): typeof Anthropic {
  try {
    return require('@ai-sdk/anthropic') as typeof Anthropic;
  } catch (cause) {
    throw missingPeer(cause, 'this.llm', '@ai-sdk/anthropic', 3);
  }
}

export function azureSdk(): typeof Azure {
  try {
    return require('@ai-sdk/azure') as typeof Azure;
  } catch (cause) {
    throw missingPeer(cause, 'this.llm', '@ai-sdk/azure', 3);
  }
}

export function compatibleSdk(): typeof Compatible {
  try {
    return require('@ai-sdk/openai-compatible') as typeof Compatible;
  } catch (cause) {
    throw missingPeer(cause, 'this.llm', '@ai-sdk/openai-compatible', 2);
  }
}

// Compose in modules: executors get their services by injection, and a test can replace them.
import {
  bootstrap,
  Executor,
  Handler,
  Injectable,
  WorkflowBuilder,
  WorkflowContext,
  WorkflowDefinition,
  WorkflowModule,
} from 'superstep';

class Rates {
  readonly perUnit: number = 2;
}

@WorkflowModule({ providers: [Rates], exports: [Rates] })
class RatesModule {}

@Injectable({ inject: [Rates] })
class Price extends Executor {
  constructor(private readonly rates: Rates) {
    super();
  }

  @Handler({ input: Number, sends: Number })
  price(units: number, ctx: WorkflowContext<number>) {
    ctx.sendMessage(units * this.rates.perUnit);
  }
}

class Quote extends Executor {
  @Handler({ input: Number, yields: String })
  quote(total: number, ctx: WorkflowContext<never, string>) {
    ctx.yieldOutput(`${total} EUR`);
  }
}

@WorkflowDefinition({ name: 'pricing', executors: [Price, Quote] })
class Pricing {
  define(builder: WorkflowBuilder<number, string>) {
    return builder.setStartExecutor(Price).addEdge(Price, Quote);
  }
}

@WorkflowModule({ imports: [RatesModule], workflows: [Pricing] })
class AppModule {}

async function main() {
  for (const overrides of [[], [{ provide: Rates, useValue: { perUnit: 10 } }]]) {
    const app = await bootstrap(AppModule, { overrides });
    console.log((await app.get(Pricing).run(21)).getOutputs());
    await app.close();
  }
}

void main();

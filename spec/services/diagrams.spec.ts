import { execFileSync } from 'node:child_process';
import { chain, tag } from '../support/helpers';

/* Graphviz itself reads the DOT text, and says what it would draw. */

const IDS = ['a"]; x [label="', '<b>&amp;</b>', '\\N \\l \\', 'node', '{a|b}', 'größe 😀'];

it('has Graphviz draw any id as exactly that text', () => {
  const child = chain([tag('inner')])
    .build()
    .asExecutor('"child"');
  const dot = chain([...IDS.map(tag), child], { name: '"; x' })
    .build()
    .toDot();
  const { objects } = JSON.parse(execFileSync('dot', ['-Tjson'], { input: dot, encoding: 'utf8' }));
  const drawn = objects.map(({ _ldraw_ }) => _ldraw_.find(({ op }) => op === 'T').text);
  expect(drawn.sort()).toEqual([...IDS, '"child"', 'inner'].sort());
});

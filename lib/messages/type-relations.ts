import { isSameMessage } from './message-decorator';
import type { MessageType, Variant } from './message-type';
import { PlainShape } from './plain-shape';
import type { Class } from './type-token';

/** Whether some value could fit both types. Only running a schema can tell, so it always might. */
export function overlaps(left: MessageType, right: MessageType): boolean {
  return left.some((a) => right.some((b) => variantsOverlap(a, b)));
}

function variantsOverlap(a: Variant, b: Variant): boolean {
  if (isOpen(a) || isOpen(b)) return true;
  if (a.kind === 'list' && b.kind === 'list') return overlaps(a.element, b.element);
  if (a.kind === 'class' && b.kind === 'class') {
    if (a.type === b.type || isSameMessage(a.type, b.type)) return true;
    return extendsClass(a.type, b.type) || extendsClass(b.type, a.type);
  }
  return isSameVariant(a, b);
}

function isOpen(variant: Variant): boolean {
  if (variant.kind === 'schema') return !(variant.schema instanceof PlainShape);
  return variant.kind === 'anything';
}

function extendsClass(child: Class, parent: Class): boolean {
  return child.prototype instanceof parent;
}

export function isSameVariant(a: Variant, b: Variant): boolean {
  switch (a.kind) {
    case 'primitive':
      return b.kind === 'primitive' && a.name === b.name;
    case 'class':
      return b.kind === 'class' && a.type === b.type;
    case 'schema':
      return b.kind === 'schema' && a.schema === b.schema;
    case 'anything':
      return b.kind === 'anything';
    case 'list':
      return b.kind === 'list' && covers(a.element, b.element) && covers(b.element, a.element);
  }
}

function covers(whole: MessageType, part: MessageType): boolean {
  return part.every((a) => whole.some((b) => isSameVariant(a, b)));
}

/** Lower is tried first: subclasses before their parents, then schemas, then `Object`. */
export function generality(variant: Variant): number {
  switch (variant.kind) {
    case 'primitive':
      return -1;
    case 'class':
      return -ancestorCount(variant.type.prototype as object);
    case 'schema':
      return 1;
    case 'anything':
      return 2;
    case 'list':
      // Just ahead of its element, so that `[Object]` is tried before `Object`.
      return Math.max(...variant.element.map(generality)) - 0.01;
  }
}

function ancestorCount(prototype: object): number {
  const parent = Object.getPrototypeOf(prototype) as object | null;
  return parent ? 1 + ancestorCount(parent) : 0;
}

import { formatPath, kindOf, quote, quoteAll, reasonOf } from '../errors/phrases';
import type { ValidationIssue } from '../errors/superstep-error';
import { namedType } from './class-decorations';
import { settledFieldsOf, TO_CLASS, transformsOf, type Field } from './class-fields';
import { DEEPEST_NESTING } from './encoded';
import { shapeOfNamed, type Shape } from './field-shape';
import { converted, missingDayIn, problemOfDateText, readDate } from './leaf-values';
import { isInstance, takesPlainData } from './matching';
import { stripsFields } from './message-decorator';
import { isPlainObject, isRecord, objectKind } from './object-kind';
import type { Class } from './type-token';

type Data = Record<string, unknown>;

/** The field that a value belongs to. */
interface Place {
  readonly field: Field;
  readonly source: Data;
  readonly instance: Data;
  readonly strips: boolean;
  /** Set while a `@Transform` is still to come. A value that does not fit is then left for it. */
  readonly draft?: { fits: boolean };
}

const DATE_TEXT_RULES = ['isDateString', 'isIso8601'];

/** Turns data into instances, by the shapes of their fields, in one pass. It runs no rules. */
export class InstanceBuilder {
  readonly issues: ValidationIssue[] = [];
  /** Issues that the field's own rule, if it objects too, words better. */
  readonly fallbacks: ValidationIssue[] = [];
  /** Instances that class-validator would not reach from the outermost one, with their paths. */
  readonly unfollowed = new Map<object, PropertyKey[]>();
  private readonly finished = new Set<object>();
  private readonly enclosing = new Set<object>();

  constructor(private readonly path: PropertyKey[]) {}

  /** An instance is checked and completed in place. Gives nothing if there can be no instance. */
  build(type: Class, source: object, strips: boolean, discriminator?: string): object | undefined {
    if (this.finished.has(source)) return source;
    if (this.enclosing.has(source) || this.enclosing.size > DEEPEST_NESTING) {
      return this.refuse(`could not be turned into ${type.name}, since it holds itself`);
    }
    strips = stripsFields(type, strips);
    const data = source as Data;
    if (isInstance(source, type)) return this.complete(data, strips);
    let instance: Data;
    try {
      instance = new (type as new () => Data)();
    } catch (error) {
      const fix = 'The class must be constructible without arguments';
      return this.refuse(`could not be turned into ${type.name} (${reasonOf(error)}). ${fix}`);
    }
    this.enclosing.add(source);
    this.fill(type, instance, data, strips, discriminator);
    this.enclosing.delete(source);
    this.finished.add(instance);
    return instance;
  }

  /** The program's own instance may have fields without rules, and was transformed if it was to be. */
  private complete(instance: Data, strips: boolean): object {
    this.finished.add(instance);
    if (objectKind(instance) !== 'instance') return instance;
    const { fields } = settledFieldsOf(instance.constructor as Class);
    for (const field of fields.values()) {
      this.path.push(field.name);
      const place = { field, source: instance, instance, strips };
      const given = instance[field.name];
      const isMadeOver = field.hasType && field.transforms.length > 0 && !isPlainObject(given);
      const value = isMadeOver ? given : this.valueOfField(given, place);
      if (value !== given) Reflect.set(instance, field.name, value);
      this.path.pop();
    }
    this.demandConditional(fields.values(), instance);
    return instance;
  }

  private fill(type: Class, instance: Data, source: Data, strips: boolean, discriminator?: string) {
    const { fields, hasRules, dropsOthers, withheld } = settledFieldsOf(type);
    for (const field of fields.values()) {
      this.path.push(field.name);
      const place = { field, source, instance, strips };
      const given = Object.hasOwn(source, field.key) ? source[field.key] : undefined;
      const value = this.transformed(given, place);
      if (value !== undefined) Reflect.set(instance, field.name, value);
      this.path.pop();
    }
    this.demandConditional(fields.values(), instance);
    if (dropsOthers) return;
    for (const key of Object.keys(source)) {
      if (fields.has(key) || key === discriminator) continue;
      this.path.push(key);
      if (!hasRules && !withheld.has(key)) this.copyField(type, instance, source, key);
      else if (hasRules && !strips && source[key] !== undefined)
        this.refuse(unknownField(type, key));
      this.path.pop();
    }
  }

  /** A key that would hide a method, or replace the prototype, is no field. */
  private copyField(type: Class, instance: Data, source: Data, key: string): void {
    if (key === '__proto__' || typeof instance[key] === 'function') return;
    Reflect.set(instance, key, this.applied(transformsOf(type, key), source[key], key, source));
  }

  private transformed(given: unknown, place: Place): unknown {
    const { transforms, isExposed, hasType, name, shape } = place.field;
    if (transforms.length === 0 || (given === undefined && !isExposed)) {
      return this.valueOfField(given, place);
    }
    const missingDay = shape.kind === 'date' && missingDayIn(given);
    if (missingDay) return this.refuse(missingDay);
    // As in class-transformer, a transform gets what `@Type` has made, and may make another type of it.
    const draft = { fits: hasType };
    const typed = hasType ? this.value(shape, given, { ...place, draft }) : given;
    const value = this.applied(transforms, typed, name, place.source);
    return draft.fits && value !== undefined ? value : this.valueOfField(value, place);
  }

  /** class-validator lets a nested object be missing, even where its `@ValidateIf` holds. */
  private demandConditional(fields: Iterable<Field>, instance: Data): void {
    for (const { name, isRequiredIn } of fields) {
      if (instance[name] !== undefined || !isRequiredIn?.(instance)) continue;
      this.fallbacks.push({ path: formatPath([...this.path, name]), message: 'is required' });
    }
  }

  private applied(transforms: Field['transforms'], value: unknown, key: string, obj: Data) {
    try {
      for (const { transformFn } of transforms) {
        value = transformFn({ value, key, obj, type: TO_CLASS, options: {} });
      }
      return value;
    } catch (error) {
      return this.refuse(`its @Transform threw: ${reasonOf(error)}`);
    }
  }

  private valueOfField(given: unknown, place: Place): unknown {
    const { isRequired, isNullable, shape, rules } = place.field;
    if (given === undefined && isRequired) this.note(this.fallbacks, 'is required');
    if (given === undefined || (given === null && isNullable)) return given;
    if (rules.some(({ name = '' }) => DATE_TEXT_RULES.includes(name))) {
      const problem = [given].flat().map(problemOfDateText).find(Boolean);
      if (problem) return this.refuse(problem);
    }
    return this.value(shape, given, place);
  }

  private value(shape: Shape, given: unknown, place: Place): unknown {
    switch (shape.kind) {
      case 'any':
        return given;
      case 'primitive': {
        const value = shape.isConverted ? converted(given, shape.name) : given;
        return typeof value === shape.name ? value : this.doubt(`a ${shape.name}`, given, place);
      }
      case 'date': {
        const reading = readDate(given);
        return 'value' in reading ? reading.value : this.misfit(reading.problem, given, place);
      }
      case 'bytes':
        return typeof given === 'string' || Array.isArray(given)
          ? Buffer.from(given as string)
          : given;
      case 'object':
        return isRecord(given) ? given : this.doubt('an object', given, place);
      case 'class':
        return this.nested(shape.type, given, place);
      case 'choice':
        return this.chosen(shape, given, place);
      case 'unnamed class':
        if (isRecord(given) && !isPlainObject(given))
          return this.nested(classOf(given), given, place);
        return this.misfit(UNNAMED_CLASS, given, place);
      case 'map':
        return this.map(shape.item, given, place);
      case 'list':
      case 'set':
        return this.items(shape.kind, shape.item, given, place);
    }
  }

  private nested(type: Class, given: unknown, place: Place, discriminator?: string): unknown {
    if (!isInstance(given, type) && !(isRecord(given) && takesPlainData(type))) {
      const hint = Array.isArray(given)
        ? '. A list needs @IsArray(), and a list of lists @IsArray({ each: true })'
        : '';
      return this.misfit(`expected ${type.name}, got ${kindOf(given)}${hint}`, given, place);
    }
    const instance = this.build(type, given as object, place.strips, discriminator);
    const isUnfollowed = instance && !place.field.isFollowed;
    if (isUnfollowed) this.unfollowed.set(instance, [...this.path]);
    return instance;
  }

  private chosen({ decoration }: Shape & { kind: 'choice' }, given: unknown, place: Place) {
    if (isRecord(given) && !isPlainObject(given)) return this.nested(classOf(given), given, place);
    const { discriminator, keepDiscriminatorProperty } = decoration.options ?? {};
    if (!discriminator) {
      const help = { newObject: place.instance, object: place.source, property: place.field.name };
      const type = namedType(decoration, help);
      if (type) return this.value(shapeOfNamed(type), given, place);
      return this.misfit('its @Type names no class for this data', given, place);
    }
    const { property, subTypes } = discriminator;
    const tag = isPlainObject(given) ? given[property] : undefined;
    const type = subTypes.find(({ name }) => name === tag)?.value;
    if (!type) {
      const names = quoteAll(subTypes.map(({ name }) => String(name)));
      return this.misfit(`must be an object whose ${property} is one of ${names}`, given, place);
    }
    const instance = this.nested(type, given, place, property) as object | undefined;
    if (instance && keepDiscriminatorProperty) Reflect.set(instance, property, tag);
    return instance;
  }

  private items(kind: 'list' | 'set', item: Shape, given: unknown, place: Place): unknown {
    const isSet = typeof given === 'object' && given !== null && objectKind(given) === 'Set';
    if (!isSet && !Array.isArray(given)) return this.doubt('a list', given, place);
    const items = Array.from(given as Iterable<unknown>, (one, at) =>
      this.at(at, item, one, place),
    );
    return isSet || kind === 'set' ? new Set(items) : items;
  }

  private map(item: Shape, given: unknown, place: Place): unknown {
    const isMap = typeof given === 'object' && given !== null && objectKind(given) === 'Map';
    if (!isMap && !isPlainObject(given)) return this.doubt('an object', given, place);
    const entries = isMap ? [...(given as Map<unknown, unknown>)] : Object.entries(given);
    return new Map(entries.map(([key, one]) => [key, this.at(String(key), item, one, place)]));
  }

  private at(key: PropertyKey, shape: Shape, given: unknown, place: Place): unknown {
    this.path.push(key);
    const value = this.value(shape, given, place);
    this.path.pop();
    return value;
  }

  /** Keeps the value for the field's rules to see, unless they would search a stranger's object. */
  private doubt(expected: string, given: unknown, place: Place): unknown {
    const message = `expected ${expected}, got ${kindOf(given)}`;
    if (place.field.isFollowed && isRecord(given)) return this.misfit(message, given, place);
    if (place.draft) place.draft.fits = false;
    else this.note(this.fallbacks, message);
    return given;
  }

  private misfit(message: string, given: unknown, place: Place): unknown {
    if (!place.draft) return this.refuse(message);
    place.draft.fits = false;
    return given;
  }

  private refuse(message: string): undefined {
    this.note(this.issues, message);
  }

  private note(list: ValidationIssue[], message: string): void {
    list.push({ path: formatPath(this.path), message });
  }
}

const UNNAMED_CLASS =
  'cannot be checked, since nothing names its class. Put @Type(() => TheClass) beside @ValidateNested';

function unknownField(type: Class, key: string): string {
  const renamed = [...settledFieldsOf(type).fields.values()].find(({ name }) => name === key);
  if (renamed) return `must be sent as ${quote(renamed.key)}`;
  return `${type.name} has no rule that takes this field. Leave it out, add a rule such as @Allow(), or set unknownFields: 'strip'`;
}

function classOf(instance: unknown): Class {
  return (instance as object).constructor as Class;
}

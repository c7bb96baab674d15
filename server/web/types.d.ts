// Types for the JSDoc comments. The API's are made from api/openapi.yaml by `make lint-web`.
import type * as Charts from 'chart.js';
import type { components } from '../../build/lint-web/api.js';

type Api = components['schemas'];

declare global {
  const Chart: typeof Charts.Chart;
  type PlotConfig = Charts.ChartConfiguration<any, any[]>;
  type Series = Charts.ChartDataset<'scatter', Point[]>;
  type Point = { x: number; y: number; note?: string };

  type Content = Node | string | false | null | undefined | Content[];
  type Figure = number | null;

  type Problem = Api['Problem'];
  type Dataset = Api['Dataset'];
  type Column = Api['Column'];
  type Job = Api['Job'];
  type Result = Api['Result'];
  type Quality = Api['Quality'];
  type ResolvedModel = Api['ResolvedModel'];
  type CoresetResult = Api['CoresetResult'] | Api['CheckResult'];
  type CheckResult = Api['CheckResult'];
  type PosteriorResult = Api['PosteriorResult'];
  type MixtureResult = Api['DpmmResult'];
  type PredictResult = Api['PredictResult'];
  type LooResult = Api['LooResult'];
  type CompareResult = Api['CompareResult'];
  type EffectsResult = Api['EffectsResult'];
  type PredictiveCheckResult = Api['PredictiveCheckResult'];
  /** A group term. Its effects start at `first` in `parameters`, with `terms` fastest. */
  type Group = { name: string; terms: string[]; levels: number; first: number };
  type Grouped = Partial<Omit<ResolvedModel, 'groups'>> & { groups?: Group[] };
  /** A request while a form builds it. The daemon judges it. */
  type Draft = Record<string, any>;

  /** plots.json, as docs/web.md describes it. Each job type has its own members. */
  interface Plots {
    version: number;
    dataset_name: string | null;
    sample: PlotTable & Partial<Record<PlotMeasure, number[]>> & SampleExtras;
    chosen: PlotTable & { weight: number[] };
    thin: number;
    draws: Figure[][][];
    rows: number[];
    pareto_k: Figure[];
  }
  type PlotMeasure = 'cluster' | 'log_density' | 'prediction' | 'probability' | 'q05' | 'q95';
  interface SampleExtras {
    observed?: Figure[];
    median?: Figure[];
    survival?: { time: number; values: Figure[] }[];
  }
  interface PlotTable {
    rows: number[];
    columns: { name: string; levels?: string[]; values: Figure[] }[];
  }

  /** The jobs that a job rests on, by id, but for those that were deleted. */
  type Sources = Record<string, Job>;
  /** All that a result is drawn from. */
  interface Finished<Own = Result> {
    job: Job;
    result: Own;
    plots: Plots;
    sources: Sources;
    /** The result of the spec's `coreset`, unless that was deleted. */
    coreset?: Omit<Api['CoresetResult'], 'indices' | 'weights'> | null;
  }
  /** What a job type puts in its report: above the warnings, and below them. */
  interface ResultView {
    title: string;
    summary?: Content;
    body: Content;
  }
  /** What differs between the page and report.html. */
  interface ResultHost {
    actions?: Content;
    link: (kind: 'datasets' | 'jobs', id: string | undefined, name: string) => Content;
    reworded: (warning: string) => string;
  }
  /** How a field of a form looks. The hint is by default the schema's description. */
  interface FieldLook {
    label?: string;
    hint?: string;
    wide?: boolean;
  }
  /** An entry of results/job_types.js. */
  interface JobType<Own> {
    title: string;
    view: (finished: Finished<Own>) => ResultView;
    /** The settings that tell two such jobs apart, for headings, the side list and menus. */
    facts?: (spec: Draft) => (string | false | null | undefined)[];
    /** With this, a dataset's screen offers the job. */
    purpose?: string;
    /** On a dataset, the job may start with a coreset, as page/one_step.js does. */
    oneStep?: boolean;
    /** The form's first fields, by JSON pointer. The rest are under "More options". */
    usual?: Record<string, FieldLook>;
    /** With this, the results of some `types` lead on to the job, and fill its `field`. */
    follows?: {
      field: string;
      types: string[];
      /** The field is a list of such jobs. */
      several?: boolean;
      /** The link's text, and the form's heading. */
      action: string;
      title: string;
      /** It reads the rows of the earlier job's dataset. */
      needsDataset?: boolean;
      /** Fields that start as the earlier job's, and fields that it settles. */
      inherits?: string[];
      omits?: string[];
    };
  }

  /** The parts of OpenAPI that bcore's own document uses. */
  interface Schema {
    $ref?: string;
    type?: string | string[];
    title?: string;
    description?: string;
    enum?: (string | null)[];
    const?: string;
    default?: unknown;
    examples?: unknown[];
    minimum?: number;
    exclusiveMinimum?: number;
    maximum?: number;
    required?: string[];
    properties?: Record<string, Schema>;
    additionalProperties?: Schema | boolean;
    items?: Schema;
    oneOf?: Schema[];
    anyOf?: Schema[];
    discriminator?: { mapping: Record<string, string> };
  }
  interface Parameter {
    $ref?: string;
    name: string;
    in: string;
    description?: string;
    schema: Schema;
  }
  interface Message {
    $ref?: string;
    description?: string;
    content?: Record<
      string,
      {
        schema: Schema;
        example?: unknown;
        examples?: Record<string, { value: unknown }>;
      }
    >;
  }
  interface Operation {
    operationId: string;
    tags: string[];
    summary: string;
    description?: string;
    security?: unknown[];
    parameters?: Parameter[];
    requestBody?: Message;
    responses: Record<string, Message>;
  }
  interface OpenApi {
    info: { version: string; summary: string; description: string };
    tags: { name: string; description: string }[];
    paths: Record<
      string,
      Partial<Record<'get' | 'post' | 'delete', Operation>> & {
        parameters?: Parameter[];
      }
    >;
    components: {
      schemas: Record<string, Schema>;
      securitySchemes: { token: { description: string } };
    };
  }
}

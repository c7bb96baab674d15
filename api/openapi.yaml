openapi: 3.1.0
info:
  title: bcore
  version: 0.1.0
  summary: Bayesian coresets, posteriors and Dirichlet-process mixtures
  description: |
    Upload a table as a dataset, submit a job on it, wait for the job, and fetch its result and files.

    Rows are numbered from 0 (add 1 in R), in the order of the upload, blank lines not counted.
    In a job spec, `null` means the same as leaving the field out. In a result, a number that is not
    finite is `null`. Later versions may add fields to any reply.

    Every error is a `Problem`. An unknown field or query parameter is refused, with the nearest
    name. Each `GET` route also answers `HEAD`.
servers:
  - url: /
    description: The daemon that serves this file, by default on 127.0.0.1:8470
security:
  - {}
  - token: []
tags:
  - name: Datasets
    description: Uploaded tables. A dataset never changes.
  - name: Jobs
    description: Work on a dataset, or on an earlier job.
  - name: Workers
    description: >-
      What `bcored --worker` asks of a daemon that has `--nats`. NATS gives a worker the id of a
      unit of work, and all else goes through these routes. Orders, shards and results are in a
      format that only the same version of `bcored` reads.
  - name: Service
    description: The daemon itself.

paths:
  /v1/datasets:
    post:
      tags: [Datasets]
      operationId: uploadDataset
      summary: Upload a table
      description: |
        Fields are trimmed. Empty, `NA`, `NaN`, `null` and `?` are missing. A CSV file's layout is
        detected, and the query settles what it leaves ambiguous. Text is UTF-8 unless
        `; charset=` in the `Content-Type` names another.
      parameters:
        - name: name
          in: query
          description: A label, of up to 255 bytes. By default, the id.
          schema: {type: string}
        - name: delimiter
          in: query
          description: CSV only. `comma`, `semicolon`, `tab`, `pipe`, `space`, or one symbol.
          schema: {type: string}
        - name: decimal
          in: query
          description: CSV only. The decimal mark.
          schema: {type: string, enum: [point, comma, ".", ","]}
        - name: skip
          in: query
          description: CSV only. How many lines above the header to leave out.
          schema: {type: integer, minimum: 0}
        - name: footer
          in: query
          description: CSV only. How many rows at the end to leave out, such as totals.
          schema: {type: integer, minimum: 0}
        - name: header
          in: query
          description: >-
            CSV only. Whether the first row names the columns. `unique` says that it does, and
            numbers the names that repeat.
          schema: {type: string, enum: ["true", "false", unique]}
        - name: empty
          in: query
          description: >-
            CSV only. Whether a row whose fields are all empty is left out, or is a row of missing
            values. Unless this is given, it is left out, with a warning if rows follow it.
          schema: {type: string, enum: [skip, keep]}
        - name: na
          in: query
          description: CSV and JSON. Up to 32 more words that mean missing, separated by commas.
          schema: {type: string}
        - name: keep
          in: query
          description: >-
            CSV and JSON. Those of `NA`, `NaN`, `nan`, `null`, `NULL` and `?` that are levels in a
            column of text, separated by commas. Among numbers they stay missing.
          schema: {type: string}
        - name: extends
          in: query
          description: >-
            The id of a dataset. The new one has its rows and then the body's, and only those are
            stored. Columns are matched by name, and levels may be new. Either dataset may be
            deleted without harm to the other. `na` and `keep` are that dataset's unless given.
          schema: {type: string}
        - name: transpose
          in: query
          description: .npy only. Swap the array's axes.
          schema: {type: boolean, default: false}
        - name: Content-Encoding
          in: header
          description: "`gzip`, if the body is compressed."
          schema: {type: string, enum: [gzip, identity]}
      requestBody:
        required: true
        content:
          text/csv:
            schema: {type: string, description: "A header line, then rows."}
            example: "x,y\n1.5,no\n2.5,yes\n"
          text/tab-separated-values:
            schema: {type: string, description: Read as CSV is.}
          application/json:
            schema: {$ref: "#/components/schemas/Table"}
            example: {columns: [x, "y"], rows: [[1.5, "no"], [null, "yes"]]}
          application/x-npy:
            schema:
              type: string
              contentMediaType: application/x-npy
              description: A 2-D NumPy array of floats. Its columns are named `x1`, `x2`, …
          application/vnd.bcore.columns:
            schema:
              type: string
              contentMediaType: application/vnd.bcore.columns
              description: Typed columns in binary batches, as the manual's page on data describes.
      responses:
        "201":
          description: The dataset is stored.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Dataset"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/UnknownType"}
        "422": {$ref: "#/components/responses/Wrong"}
        default: {$ref: "#/components/responses/Other"}
    get:
      tags: [Datasets]
      operationId: listDatasets
      summary: List datasets, newest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: A page of datasets.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DatasetPage"}
        "422": {$ref: "#/components/responses/Wrong"}
        default: {$ref: "#/components/responses/Other"}

  /v1/datasets/{id}:
    parameters:
      - $ref: "#/components/parameters/DatasetId"
    get:
      tags: [Datasets]
      operationId: getDataset
      summary: Describe a dataset
      responses:
        "200":
          description: The dataset.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Dataset"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Other"}
    delete:
      tags: [Datasets]
      operationId: deleteDataset
      summary: Delete a dataset
      description: Finished jobs keep their files, and can still be sampled from or predicted with.
      responses:
        "204": {description: The dataset is gone.}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/InUse"}
        default: {$ref: "#/components/responses/Other"}

  /v1/jobs:
    post:
      tags: [Jobs]
      operationId: submitJob
      summary: Submit a job
      description: |
        What can be known at submission is refused then. The same spec gives the same numbers on one
        machine, at any number of threads or workers.
      parameters:
        - name: Idempotency-Key
          in: header
          description: >-
            Makes a retry safe. A repeated key returns the first job, or 422 if the body differs.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobSpec"}
            examples:
              coreset:
                value:
                  type: coreset
                  dataset: ds_5f2a9c01d3b87e46
                  size: 100
                  model: {family: negative_binomial, response: mdvis}
              check:
                value:
                  type: check
                  coreset: job_0c7d41e9a6b2f358
                  model: {family: negative_binomial, formula: "mdvis ~ . + disea:physlm"}
              posterior:
                value: {type: posterior, coreset: job_0c7d41e9a6b2f358}
              dpmm:
                value: {type: dpmm, dataset: ds_5f2a9c01d3b87e46, columns: [lpi, disea]}
              predict:
                value: {type: predict, dataset: ds_5f2a9c01d3b87e46, fit: job_9b3e60f27c1a84d5}
      responses:
        "202":
          description: The job is stored, and will run.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        "400": {$ref: "#/components/responses/Malformed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/UnknownType"}
        "422": {$ref: "#/components/responses/Wrong"}
        default: {$ref: "#/components/responses/Other"}
    get:
      tags: [Jobs]
      operationId: listJobs
      summary: List jobs, newest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
        - name: state
          in: query
          description: Only the jobs in this state.
          schema: {$ref: "#/components/schemas/JobState"}
      responses:
        "200":
          description: A page of jobs.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/JobPage"}
        "422": {$ref: "#/components/responses/Wrong"}
        default: {$ref: "#/components/responses/Other"}

  /v1/jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/JobId"
    get:
      tags: [Jobs]
      operationId: getJob
      summary: Get a job, or wait for it
      parameters:
        - name: wait
          in: query
          description: Reply when the job has ended, or after this many seconds.
          schema: {type: number, minimum: 0, maximum: 600, default: 0}
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Wrong"}
        default: {$ref: "#/components/responses/Other"}
    delete:
      tags: [Jobs]
      operationId: deleteJob
      summary: Delete an ended job and its files
      responses:
        "204": {description: The job is gone.}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/InUse"}
        default: {$ref: "#/components/responses/Other"}

  /v1/jobs/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/JobId"
    post:
      tags: [Jobs]
      operationId: cancelJob
      summary: Cancel a job
      description: The job stays listed. One that has already ended is left as it is.
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Other"}

  /v1/jobs/{id}/result:
    parameters:
      - $ref: "#/components/parameters/JobId"
    get:
      tags: [Jobs]
      operationId: getResult
      summary: Get a job's result
      responses:
        "200":
          description: The result.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Result"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/NotSucceeded"}
        default: {$ref: "#/components/responses/Other"}

  /v1/jobs/{id}/files/{name}:
    parameters:
      - $ref: "#/components/parameters/JobId"
    get:
      tags: [Jobs]
      operationId: getFile
      summary: Download one of a result's files
      description: Each kind of result describes its files.
      parameters:
        - name: name
          in: path
          required: true
          description: One of the result's `files`.
          schema: {type: string}
        - name: raw
          in: query
          description: In a CSV file, do not escape text that a spreadsheet would run as a formula.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: The file.
          content:
            text/csv:
              schema: {type: string}
            text/html:
              schema: {type: string}
            text/plain:
              schema: {type: string, description: "A Stan, R or Python program."}
            application/json:
              schema: {type: object}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/NotSucceeded"}
        "422": {$ref: "#/components/responses/Wrong"}
        default: {$ref: "#/components/responses/Other"}

  /v1/work:
    get:
      tags: [Workers]
      operationId: getWorkQueue
      summary: Get the name of the daemon's queue in NATS
      responses:
        "200":
          description: The queue, and the version that a worker must have.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/WorkQueue"}
        "409": {$ref: "#/components/responses/NoNats"}
        default: {$ref: "#/components/responses/Other"}

  /v1/work/{id}:
    parameters:
      - $ref: "#/components/parameters/UnitId"
    get:
      tags: [Workers]
      operationId: getOrder
      summary: Get a unit's order
      parameters:
        - name: worker
          in: query
          description: The worker that begins an attempt. A unit that has gone to another is not found.
          schema: {type: integer, minimum: 1}
      responses:
        "200":
          description: What to compute, and the hashes of the shards that it needs.
          content:
            application/json:
              schema: {type: object}
        "404": {$ref: "#/components/responses/NoUnit"}
        "422": {$ref: "#/components/responses/Wrong"}
        "409": {$ref: "#/components/responses/NoNats"}
        default: {$ref: "#/components/responses/Other"}

  /v1/work/{id}/shards/{hash}:
    parameters:
      - $ref: "#/components/parameters/UnitId"
    get:
      tags: [Workers]
      operationId: getShard
      summary: Download a shard that the unit's order names
      parameters:
        - name: hash
          in: path
          required: true
          description: The 128-bit XXH3 of the shard's bytes, in hexadecimal.
          schema: {type: string}
      responses:
        "200":
          description: Up to 2 MiB of a column, a model or an input.
          content:
            application/octet-stream:
              schema: {type: string, contentMediaType: application/octet-stream}
        "404": {$ref: "#/components/responses/NoUnit"}
        "422": {$ref: "#/components/responses/Wrong"}
        "409": {$ref: "#/components/responses/NoNats"}
        default: {$ref: "#/components/responses/Other"}

  /v1/work/{id}/progress:
    parameters:
      - $ref: "#/components/parameters/UnitId"
    post:
      tags: [Workers]
      operationId: reportProgress
      summary: Report a unit's progress
      parameters:
        - name: fraction
          in: query
          description: How much of the unit is done.
          schema: {type: number, minimum: 0, maximum: 1, default: 0}
      responses:
        "204": {description: The unit is still wanted.}
        "404": {$ref: "#/components/responses/NoUnit"}
        "422": {$ref: "#/components/responses/Wrong"}
        "409": {$ref: "#/components/responses/NoNats"}
        default: {$ref: "#/components/responses/Other"}

  /v1/work/{id}/result:
    parameters:
      - $ref: "#/components/parameters/UnitId"
    post:
      tags: [Workers]
      operationId: deliverResult
      summary: Deliver a unit's result
      description: Up to 4 GiB. Only the first result or failure counts.
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, contentMediaType: application/octet-stream}
      responses:
        "204": {description: The unit has ended.}
        "404": {$ref: "#/components/responses/NoUnit"}
        "409": {$ref: "#/components/responses/NoNats"}
        default: {$ref: "#/components/responses/Other"}

  /v1/work/{id}/failure:
    parameters:
      - $ref: "#/components/parameters/UnitId"
    post:
      tags: [Workers]
      operationId: deliverFailure
      summary: Fail a unit, and with it its job
      parameters:
        - name: worker
          in: query
          description: Fails only this worker's attempt, so that the unit is offered again.
          schema: {type: integer, minimum: 1}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Problem"}
      responses:
        "204": {description: The unit has ended.}
        "404": {$ref: "#/components/responses/NoUnit"}
        "422": {$ref: "#/components/responses/Wrong"}
        "409": {$ref: "#/components/responses/NoNats"}
        default: {$ref: "#/components/responses/Other"}

  /v1/health:
    get:
      tags: [Service]
      operationId: getHealth
      summary: Get the daemon's version and state
      security: []
      responses:
        "200":
          description: The daemon is up.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /v1/openapi.json:
    get:
      tags: [Service]
      operationId: getReference
      summary: Get this reference
      security: []
      responses:
        "200":
          description: An OpenAPI 3.1 document.
          content:
            application/json:
              schema: {type: object}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /metrics:
    get:
      tags: [Service]
      operationId: getMetrics
      summary: Get counters for Prometheus
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /:
    get:
      tags: [Service]
      operationId: getPage
      summary: Get the web page
      security: []
      responses:
        "200": {$ref: "#/components/responses/WebPage"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /reference:
    get:
      tags: [Service]
      operationId: getReferencePage
      summary: Get this reference as a web page
      security: []
      responses:
        "200": {$ref: "#/components/responses/WebPage"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed if the daemon has `--token-file`, as it must beyond loopback.

  headers:
    Location:
      description: The path of what was made.
      required: true
      schema: {type: string}

  parameters:
    DatasetId:
      name: id
      in: path
      required: true
      description: The dataset's id.
      schema: {type: string}
    JobId:
      name: id
      in: path
      required: true
      description: The job's id.
      schema: {type: string}
    UnitId:
      name: id
      in: path
      required: true
      description: The unit's id, which is the body of its message in NATS.
      schema: {type: string}
    Limit:
      name: limit
      in: query
      description: The most items on the page. A page also ends once it passes 8 MiB.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
    After:
      name: after
      in: query
      description: The `next` of the page before.
      schema: {type: string}

  responses:
    WebPage:
      description: One file, with its script and style.
      content:
        text/html:
          schema: {type: string}
    Malformed:
      description: The body cannot be parsed.
      content: &problem
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Forbidden:
      description: The request's `Host` or `Origin` is not this daemon's.
      content: *problem
    NotFound:
      description: There is no such dataset, job or file.
      content: *problem
    NoUnit:
      description: The unit is done, or its job has ended.
      content: *problem
    NoNats:
      description: The daemon has no `--nats`.
      content: *problem
    InUse:
      description: A queued or running job needs it.
      content: *problem
    NotSucceeded:
      description: The job has not ended, has failed, or was cancelled.
      content: *problem
    TooLarge:
      description: A dataset is past `--max-upload`, also after gunzip, or a spec is past 1 MiB.
      content: *problem
    UnknownType:
      description: The body's type, encoding or charset is not understood.
      content: *problem
    Wrong:
      description: The request is well-formed but wrong. `detail` says what to change.
      content: *problem
    Other:
      description: >-
        401 without the token, 403 for a foreign `Host` or `Origin`, 422 for an unknown query
        parameter, 500 for a fault of the daemon, and 503 when its queue, connections, memory or disk
        are full.
      content: *problem

  schemas:
    Problem:
      type: object
      description: An error, as RFC 9457 has it. Programs should go by `code`.
      required: [status, title, code, detail]
      properties:
        type:
          type: string
          description: A URI reference that ends in the `code`. The error of a job that failed in a store of format 1 has none.
          examples: ["/reference#Problem/unknown_column"]
        status: {type: integer, description: The HTTP status.}
        title: {type: string, description: The same for every problem of this code.}
        code:
          type: string
          description: |
            400: `malformed`. 401: `unauthorized`. 403: `forbidden`. 404: `not_found`.
            405: `method_not_allowed`. 408: `timeout`. 409: `conflict`, `cancelled`.
            413: `too_large`.
            415: `unsupported_media_type`. 500: `io_error`, `corrupt_data`, `crashed`,
            `internal_error`. 502: `worker_failed`. 503: `busy`, `out_of_memory`, `disk_full`.
            The others are 422.
          enum: [malformed, too_large, unsupported_media_type, invalid_field, unknown_field,
                 unknown_column, invalid_data, ambiguous, missing_values, invalid_expression,
                 unsupported, limit_exceeded, needs_more_memory, not_finite, idempotency_key_reused,
                 unauthorized, forbidden, not_found, method_not_allowed, conflict, cancelled, busy,
                 out_of_memory, disk_full, io_error, corrupt_data, crashed, worker_failed,
                 internal_error, timeout]
        detail: {type: string, description: "The cause, and what to change."}
        pointer: {type: string, description: A JSON pointer to the field of the request at fault.}
        line: {type: integer, minimum: 1, description: "The line of the upload or body, from 1."}
        column: {type: string, description: The name of the column at fault.}
        row: {type: integer, minimum: 0, description: "The dataset's row at fault, from 0."}

    Health:
      type: object
      required: [status, version, threads, max_memory, max_upload, blas_kernel, jobs, uptime_seconds]
      properties:
        status: {type: string, const: ok}
        version: {type: string}
        threads: {type: integer, description: The threads for numerical work.}
        max_memory: {type: integer, description: The bytes that running jobs may use together.}
        max_upload: {type: integer, description: "The largest upload, in bytes."}
        blas_kernel: {type: string, description: The kernels that OpenBLAS chose for this processor.}
        jobs:
          type: object
          required: [queued, running]
          properties:
            queued: {type: integer}
            running: {type: integer}
        uptime_seconds: {type: integer}

    WorkQueue:
      type: object
      required: [version, format, queue]
      properties:
        version: {type: string}
        format: {type: integer, description: "The version of orders, shards and results."}
        queue: {type: string, description: The name of the JetStream stream and of its consumer.}

    Table:
      description: A table as JSON.
      oneOf:
        - type: object
          title: Columns and rows
          required: [columns, rows]
          properties:
            columns: {$ref: "#/components/schemas/Strings"}
            rows:
              type: array
              items: {type: array, items: {$ref: "#/components/schemas/Cell"}}
        - type: array
          title: Records
          items: {type: object, additionalProperties: {$ref: "#/components/schemas/Cell"}}
    Cell:
      type: [number, string, boolean, "null"]

    Dataset:
      type: object
      required: [id, name, created_at, rows, columns, warnings]
      properties:
        id: {type: string}
        name: {type: string}
        created_at: {type: string, format: date-time}
        extends: {type: string, description: "The dataset whose rows come first, which may have been deleted since."}
        rows: {type: integer}
        columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Column:
      type: object
      required: [name, type, missing, levels, level_count]
      properties:
        name: {type: string}
        type:
          type: string
          enum: [number, category, mixed]
          description: >-
            `mixed` is mostly numbers, with some text. A job that uses such a column is refused,
            unless its model lists it in `categorical`.
        missing: {type: integer, description: How many values are missing.}
        levels:
          type: [array, "null"]
          items: {type: string}
          description: Its first 100 levels, in their declared order or by bytes. `null` for numbers, and for text of too many levels.
        level_count: {type: [integer, "null"], description: How many levels it has in all.}
        range:
          type: object
          description: Of a `number` column that has a value. A dataset that version 0.1.0 stored lacks it.
          required: [min, max, whole]
          properties:
            min: {type: number}
            max: {type: number}
            whole: {type: boolean, description: Whether every value is a whole number.}
    DatasetPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Dataset"}}
        next: {$ref: "#/components/schemas/Cursor"}

    Job:
      type: object
      required: [id, type, state, spec, progress, error, created_at, started_at, finished_at]
      properties:
        id: {type: string}
        type: {type: string, enum: [coreset, check, posterior, dpmm, predict, loo, compare, effects, predictive_check]}
        state: {$ref: "#/components/schemas/JobState"}
        spec:
          $ref: "#/components/schemas/JobSpec"
          description: >-
            With its defaults filled in, and `null` where they come from the data. Submitting it
            again repeats the job.
        request:
          $ref: "#/components/schemas/JobSpec"
          description: >-
            As it was submitted. Change this, not `spec`, to have the defaults follow the change.
            A job that version 0.1.0 stored may lack it.
        progress:
          type: object
          required: [stage, fraction]
          properties:
            stage: {type: string, description: "What the job is doing, for people to read."}
            fraction: {type: number, minimum: 0, maximum: 1, description: Of the whole job.}
        error:
          description: Why it failed.
          oneOf:
            - $ref: "#/components/schemas/Problem"
            - type: "null"
        created_at: {type: string, format: date-time}
        started_at: {type: [string, "null"], format: date-time}
        finished_at: {type: [string, "null"], format: date-time}
    JobState:
      type: string
      enum: [queued, running, succeeded, failed, cancelled]
    JobPage:
      type: object
      required: [items, next]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next: {$ref: "#/components/schemas/Cursor"}
    Cursor:
      type: [string, "null"]
      description: Give it as `after` for the next page. `null` on the last.

    JobSpec:
      oneOf:
        - $ref: "#/components/schemas/CoresetSpec"
        - $ref: "#/components/schemas/CheckSpec"
        - $ref: "#/components/schemas/PosteriorSpec"
        - $ref: "#/components/schemas/DpmmSpec"
        - $ref: "#/components/schemas/PredictSpec"
        - $ref: "#/components/schemas/LooSpec"
        - $ref: "#/components/schemas/CompareSpec"
        - $ref: "#/components/schemas/EffectsSpec"
        - $ref: "#/components/schemas/PredictiveCheckSpec"
      discriminator:
        propertyName: type
        mapping:
          coreset: "#/components/schemas/CoresetSpec"
          check: "#/components/schemas/CheckSpec"
          posterior: "#/components/schemas/PosteriorSpec"
          dpmm: "#/components/schemas/DpmmSpec"
          predict: "#/components/schemas/PredictSpec"
          loo: "#/components/schemas/LooSpec"
          compare: "#/components/schemas/CompareSpec"
          effects: "#/components/schemas/EffectsSpec"
          predictive_check: "#/components/schemas/PredictiveCheckSpec"

    CoresetSpec:
      type: object
      description: Choose a few weighted rows whose posterior matches that of all rows, and check them.
      required: [type, dataset, model]
      additionalProperties: false
      properties:
        type: {type: string, const: coreset}
        dataset: {type: string, description: A dataset's id.}
        model: {$ref: "#/components/schemas/Model"}
        size:
          type: [integer, "null"]
          minimum: 1
          maximum: 1000000000
          description: The most rows. Without it, the coreset grows to 2,000 rows at most, or without limit under `corrected` and `auto`.
        target_kl:
          type: [number, "null"]
          exclusiveMinimum: 0
          maximum: 1000000
          description: The KL at which to stop growing. With no `size` either, 0.01, or 0.05 under `corrected` and `auto`.
        algorithm:
          type: [string, "null"]
          enum: [nnls, corrected, auto, uniform, importance, frank_wolfe, giga, iht, sparse_vi, null]
          description: >-
            By default `nnls`, or `auto` for a model with group or smooth terms. `corrected` samples
            rows and adds a quadratic remainder. `auto` takes whichever of `nnls`, `corrected` and
            all rows reaches a good posterior soonest.
        max_iterations:
          type: [integer, "null"]
          minimum: 1
          maximum: 10000000000
          description: By default 10 × the size. Set it to `size` for the papers' one step a row.
        projection:
          type: [object, "null"]
          description: How a row's log-likelihood becomes a vector.
          additionalProperties: false
          properties:
            norm:
              type: [string, "null"]
              enum: [l2, fisher, null]
              default: l2
              description: "`l2` uses its values at the draws, and `fisher` its gradients."
            sampler:
              type: [string, "null"]
              enum: [laplace, rwmh, null]
              default: laplace
              description: Where the draws come from.
            draws:
              type: [integer, "null"]
              minimum: 2
              maximum: 15000
              description: By default 3 × the size, and at least 256.
        partition:
          type: [object, "null"]
          description: Select in parts of the data at the same time.
          additionalProperties: false
          properties:
            strategy:
              type: [string, "null"]
              enum: [blocks, random, ml, null]
              default: blocks
              description: >-
                `blocks` makes one selection over all rows. `random` shuffles them into parts, and
                `ml` orders them by their log-likelihood at the maximum-likelihood estimate.
            count:
              type: [integer, "null"]
              minimum: 1
              maximum: 10000
              description: For `random` and `ml`. By default 8, or the size if that is less.
            merge:
              type: [string, "null"]
              enum: [refit, union, null]
              default: refit
              description: "`refit` solves the united rows' weights again, against all rows."
        missing: {$ref: "#/components/schemas/Missing"}
        seed: {$ref: "#/components/schemas/Seed"}

    CheckSpec:
      type: object
      description: Judge a coreset's rows and weights under another model. It needs their dataset.
      required: [type, coreset, model]
      additionalProperties: false
      properties:
        type: {type: string, const: check}
        coreset: {type: string, description: The id of a coreset job that succeeded.}
        model: {$ref: "#/components/schemas/Model"}
        missing: {$ref: "#/components/schemas/Missing"}
        seed: {$ref: "#/components/schemas/Seed"}

    PosteriorSpec:
      type: object
      description: Draw from a posterior. Give `coreset`, or `dataset` and `model` to use every row.
      required: [type]
      additionalProperties: false
      properties:
        type: {type: string, const: posterior}
        coreset: {type: [string, "null"], description: The id of a coreset job that succeeded.}
        dataset: {type: [string, "null"], description: A dataset's id.}
        model:
          oneOf:
            - $ref: "#/components/schemas/Model"
            - type: "null"
        method: {type: [string, "null"], enum: [nuts, rwmh, laplace, null], default: nuts}
        chains: {type: [integer, "null"], minimum: 1, maximum: 64, default: 4}
        warmup:
          type: [integer, "null"]
          minimum: 0
          maximum: 1000000
          default: 1000
          description: The iterations of each chain that adapt it, and are not kept.
        draws:
          type: [integer, "null"]
          minimum: 1
          maximum: 1000000
          default: 1000
          description: Of each chain. All chains together keep at most 1,000,000.
        target_accept:
          type: [number, "null"]
          minimum: 0.1
          maximum: 0.9999
          default: 0.8
          description: The acceptance rate to which NUTS adapts its step. Raise it against divergences.
        max_depth:
          type: [integer, "null"]
          minimum: 1
          maximum: 15
          default: 10
          description: How often NUTS may double a trajectory.
        interval: {$ref: "#/components/schemas/Interval"}
        derived:
          type: [object, "null"]
          additionalProperties: {type: string}
          maxProperties: 100
          description: >-
            Names, each with an expression of the parameters to summarise, as
            `{"odds_ratio": "exp(age)"}`. Backticks quote a parameter.
        missing: {$ref: "#/components/schemas/Missing"}
        seed: {$ref: "#/components/schemas/Seed"}

    DpmmSpec:
      type: object
      description: Find clusters and their number, with a Dirichlet-process mixture of normals.
      required: [type, dataset]
      additionalProperties: false
      properties:
        type: {type: string, const: dpmm}
        dataset: {type: string, description: A dataset's id.}
        columns: {$ref: "#/components/schemas/Columns"}
        where: {$ref: "#/components/schemas/Where"}
        weights: {$ref: "#/components/schemas/Weights"}
        normalize_weights: {$ref: "#/components/schemas/NormalizeWeights"}
        covariance:
          type: [string, "null"]
          enum: [full, diagonal, fixed, null]
          default: full
          description: "`full` takes at most 256 columns."
        variance:
          $ref: "#/components/schemas/PerColumn"
          description: Within a cluster. It is known if `fixed`, and otherwise the prior's guess.
        prior:
          type: [object, "null"]
          description: What is left out is set from the data, so that its units do not matter.
          additionalProperties: false
          properties:
            mean:
              $ref: "#/components/schemas/PerColumn"
              description: The mean of the clusters' means.
            variance:
              $ref: "#/components/schemas/PerColumn"
              description: The variance of the clusters' means.
            alpha:
              type: [array, "null"]
              items: {type: number, minimum: 0.000001, maximum: 1000000}
              minItems: 2
              maxItems: 2
              default: [1, 1]
              description: The shape and rate of the concentration's Gamma prior.
            degrees:
              type: [number, "null"]
              minimum: 3
              maximum: 1000000000
              description: >-
                Of freedom, of the covariance's prior. With `full`, at least the columns plus 2. Not
                with `fixed`.
            resolution:
              $ref: "#/components/schemas/PerColumn"
              description: The step to which values were rounded, or 0. Not with `fixed`.
        truncation:
          type: [integer, "null"]
          minimum: 1
          maximum: 1000
          default: 50
          description: The most clusters.
        batch_size:
          type: [integer, "null"]
          minimum: 1
          maximum: 1000000000000
          default: 1000
          description: The rows of one stochastic step.
        kappa:
          type: [number, "null"]
          exclusiveMinimum: 0.5
          maximum: 1
          default: 0.8
          description: Step t has the size (t + 1)^−kappa.
        moves:
          type: [boolean, "null"]
          default: true
          description: Try merges, deletions and splits. `false` gives plain stochastic inference.
        coreset_size:
          type: [integer, "null"]
          minimum: 10
          maximum: 10000000
          description: Start from a coreset of this size, and finish on all rows.
        max_iterations:
          type: [integer, "null"]
          minimum: 1
          maximum: 100000
          default: 500
          description: The most epochs and full-batch steps.
        tolerance:
          type: [number, "null"]
          minimum: 0
          maximum: 1000
          default: 0.0001
          description: Stop when the ELBO gains fewer nats a row than this.
        responsibilities:
          type: [boolean, "null"]
          default: false
          description: Also write `responsibilities.csv`.
        missing: {$ref: "#/components/schemas/Missing"}
        seed: {$ref: "#/components/schemas/Seed"}

    PredictSpec:
      type: object
      description: Score new rows with a fit. Columns are matched by name.
      required: [type, dataset, fit]
      additionalProperties: false
      properties:
        type: {type: string, const: predict}
        dataset: {type: string, description: The id of the dataset with the new rows.}
        fit: {type: string, description: The id of a posterior or dpmm job that succeeded.}
        draws:
          type: [integer, "null"]
          minimum: 20
          maximum: 4000
          description: >-
            How many of a posterior's draws to use. By default up to 4,000, and down to 250 on a large
            table.
        times:
          type: [array, number, "null"]
          items: {type: number}
          maxItems: 100
          description: >-
            For `weibull`, `lognormal`, `gamma` and censored `linear` models: where to give the
            chance of surviving.
        groups:
          type: [boolean, "null"]
          default: true
          description: >-
            Whether to use each group's effects. A level that the fit never saw gets a draw from the
            population. With `false` all levels' effects are 0, and the grouping columns are not needed.
        interval: {$ref: "#/components/schemas/Interval"}
        seed: {$ref: "#/components/schemas/Seed"}

    LooSpec:
      type: object
      description: Estimate how well a fit predicts each row when it is left out, by PSIS-LOO.
      required: [type, fit]
      additionalProperties: false
      properties:
        type: {type: string, const: loo}
        fit: {$ref: "#/components/schemas/FitId"}
        dataset: {$ref: "#/components/schemas/FitDataset"}
        draws:
          type: [integer, "null"]
          minimum: 25
          maximum: 4000
          description: >-
            How many of the fit's draws to use. By default up to 4,000, and down to 1,000 on a large table.

    CompareSpec:
      type: object
      description: Rank models by their loo jobs, which must be of the same rows and response.
      required: [type, loo]
      additionalProperties: false
      properties:
        type: {type: string, const: compare}
        loo:
          type: array
          items: {type: string}
          minItems: 2
          maxItems: 32
          description: The ids of loo jobs that succeeded.

    EffectsSpec:
      type: object
      description: Average a regression's mean response over all rows, with one column changed.
      required: [type, fit, variable]
      additionalProperties: false
      properties:
        type: {type: string, const: effects}
        fit: {$ref: "#/components/schemas/FitId"}
        dataset: {$ref: "#/components/schemas/FitDataset"}
        variable: {type: string, description: A column that the predictors use.}
        values:
          type: [array, "null"]
          items: {type: [number, string, boolean]}
          minItems: 1
          maxItems: 100
          description: >-
            What to set the column to. By default a factor's levels, or for a number a grid, with
            the slope.
        by: {$ref: "#/components/schemas/By"}
        interval: {$ref: "#/components/schemas/Interval"}
        draws:
          type: [integer, "null"]
          minimum: 25
          maximum: 4000
          description: >-
            How many of the fit's draws to use. By default up to 4,000, and down to 250 on a large table.

    PredictiveCheckSpec:
      type: object
      description: Set a regression's observed response beside replicates of it from the fit.
      required: [type, fit]
      additionalProperties: false
      properties:
        type: {type: string, const: predictive_check}
        fit: {$ref: "#/components/schemas/FitId"}
        dataset: {$ref: "#/components/schemas/FitDataset"}
        by: {$ref: "#/components/schemas/By"}
        interval: {$ref: "#/components/schemas/Interval"}
        draws:
          type: [integer, "null"]
          minimum: 25
          maximum: 4000
          description: >-
            How many of the fit's draws to use. By default up to 1,000, and down to 200 on a large table.
        seed: {$ref: "#/components/schemas/Seed"}

    FitId: {type: string, description: The id of a posterior job that succeeded.}
    FitDataset:
      type: [string, "null"]
      description: The rows to use, with their weights. By default, all of the fitted dataset's.
    By:
      type: [string, "null"]
      description: A column with at most 100 values, for each of which to give a result.

    Model:
      type: object
      description: |
        Every family but the last four is a regression, and takes `formula`, or `response` and
        `predictors`. `gaussian` and `gaussian_mixture` take
        `columns`. `custom` takes `parameters`, `log_likelihood` and `log_prior`. For `log_lik`, the
        dataset is a matrix of log-likelihoods: a row an observation, and a column a draw.
        A field that the family does not take is refused.
      required: [family]
      additionalProperties: false
      properties:
        family: {$ref: "#/components/schemas/Family"}
        link:
          type: [string, "null"]
          enum: [logit, probit, cloglog, null]
          description: >-
            `logistic`, `binomial` and `ordinal` take `logit`, the default, `probit` or `cloglog`.
            Any other regression has one link.
        formula:
          type: [string, "null"]
          description: >-
            As in R. Backticks quote a name. The left side may be `Surv(time, event)` or
            `Surv(start, stop, event)`, and a bar after the response adds `cens(code)`,
            `cens(code, upper)`, `weights(w)`, `trials(n)` or `se(s)`, as in brms.
          examples: ["log(price) ~ log(carat) * cut + factor(hr) + I(x^2) + offset(log(t))"]
        formulas:
          type: [object, "null"]
          additionalProperties: {type: string}
          description: Predictors of the family's own parameters, on their log or logit scale.
          examples: [{sigma: "~ g"}]
        response:
          type: [string, "null"]
          description: The column to explain. A logistic one has two values, and the later is 1.
        predictors:
          type: [array, "null"]
          items: {type: string}
          description: By default every column with no other role, but never `.row` or `.weight`.
        categorical:
          type: [array, "null"]
          items: {type: string}
          description: Columns of numbers, or mixed ones, to take as categories.
        levels:
          type: [object, "null"]
          additionalProperties: {type: array, minItems: 1, items: {type: [string, number]}}
          description: A column's levels in order, the reference first. By default they are sorted.
          examples: [{cut: [Fair, Good]}]
        reference:
          type: [object, "null"]
          additionalProperties: {type: [string, number, boolean]}
          description: The level that a factor's others are compared with. The rest keep their order.
          examples: [{cut: Ideal}]
        case:
          type: [string, "null"]
          enum: [refuse, fold, keep, null]
          default: refuse
          description: What to do with levels that differ only in letter case.
        offset:
          type: [string, "null"]
          description: A column that is added unchanged, on the link scale. Not for `softmax`.
        trials: {type: [string, "null"], description: "For `binomial`, the column of trials."}
        columns: {$ref: "#/components/schemas/Columns"}
        variance:
          type: [number, "null"]
          exclusiveMinimum: 0
          description: For `gaussian`, the known variance. Without it, each column has a `sigma`.
        components:
          type: [integer, "null"]
          minimum: 1
          maximum: 2000
          description: For `gaussian_mixture`, how many.
        parameters:
          type: [array, "null"]
          description: Of a `custom` model. Bounded ones get their Jacobian.
          items:
            type: object
            required: [name]
            additionalProperties: false
            properties:
              name: {type: string, description: Not that of a column.}
              lower: {type: [number, "null"]}
              upper: {type: [number, "null"]}
              start: {type: [number, "null"], description: Where the search for the mode begins.}
        log_likelihood:
          type: [string, "null"]
          description: Of one row of a `custom` model, over columns and parameters.
          examples: ["student_t_lpdf(price, 4, a + b * log(carat), sigma)"]
        log_prior:
          type: [string, "null"]
          description: Of a `custom` model, over its parameters.
          examples: ["normal_lpdf(b, 0, 10) + exponential_lpdf(sigma, 1)"]
        where: {$ref: "#/components/schemas/Where"}
        weights: {$ref: "#/components/schemas/Weights"}
        normalize_weights: {$ref: "#/components/schemas/NormalizeWeights"}
        prior:
          type: [object, "null"]
          description: Not for `custom` or `log_lik`.
          additionalProperties: false
          properties:
            scale:
              type: [number, "null"]
              minimum: 1.0e-100
              maximum: 1.0e+100
              default: 2.5
              description: The standard deviation of each coefficient's normal prior.
            standardize:
              type: [boolean, "null"]
              default: true
              description: Put the default priors on centred and scaled terms.
            parameters:
              type: [object, "null"]
              additionalProperties: {type: string}
              description: Priors in the data's units, by a parameter's name or a whole factor's. Each is a distribution, or `flat`.
              examples: [{age: "normal(0.03, 0.01)"}]
    Family:
      type: string
      enum: [linear, logistic, poisson, negative_binomial, binomial, softmax, ordinal, gamma,
             lognormal, weibull, student_t, beta, zero_inflated_poisson,
             zero_inflated_negative_binomial, hurdle_poisson, hurdle_negative_binomial,
             hurdle_gamma, hurdle_lognormal, gaussian, gaussian_mixture, custom, log_lik]
    Columns:
      type: [array, "null"]
      items: {type: string}
      description: The columns to model. By default every numeric one with no other role.
    Where:
      type: [string, "null"]
      description: >-
        A condition that keeps some rows. `.row` still counts the upload's rows, and `predict`
        ignores it.
      examples: ['age >= 18 & country == "KE"']
    Weights:
      type: [string, "null"]
      description: A column of frequencies. Weight 3 means three copies of the row.
    NormalizeWeights:
      type: [boolean, "null"]
      default: false
      description: Scale the weights to a mean of 1, as survey weights need.
    Missing:
      type: [string, "null"]
      enum: [refuse, drop, null]
      default: refuse
      description: >-
        Rows that miss a value in use are left out, with a warning. Losing more than half of them is
        refused, unless this is `drop`.
    Interval:
      type: [number, "null"]
      minimum: 0.01
      maximum: 0.999
      default: 0.9
      description: The probability between each `lower` and `upper`.
    Seed:
      type: [integer, "null"]
      minimum: 0
      maximum: 9007199254740992
      default: 0
    PerColumn:
      type: [number, array, "null"]
      items: {type: number}
      description: One number for all columns, or one for each, in the data's units.

    Result:
      oneOf:
        - $ref: "#/components/schemas/CoresetResult"
        - $ref: "#/components/schemas/CheckResult"
        - $ref: "#/components/schemas/PosteriorResult"
        - $ref: "#/components/schemas/DpmmResult"
        - $ref: "#/components/schemas/PredictResult"
        - $ref: "#/components/schemas/LooResult"
        - $ref: "#/components/schemas/CompareResult"
        - $ref: "#/components/schemas/EffectsResult"
        - $ref: "#/components/schemas/PredictiveCheckResult"
      discriminator:
        propertyName: type
        mapping:
          coreset: "#/components/schemas/CoresetResult"
          check: "#/components/schemas/CheckResult"
          posterior: "#/components/schemas/PosteriorResult"
          dpmm: "#/components/schemas/DpmmResult"
          predict: "#/components/schemas/PredictResult"
          loo: "#/components/schemas/LooResult"
          compare: "#/components/schemas/CompareResult"
          effects: "#/components/schemas/EffectsResult"
          predictive_check: "#/components/schemas/PredictiveCheckResult"

    CoresetResult:
      type: object
      description: |
        Its files are `coreset.csv` (the rows' text as uploaded, with `.row` and `.weight`) and,
        where the tool can state the model, `model.stan`, `brms.R`, `model_pymc.py` and
        `model_numpyro.py`, which read `stan.json`.
      required: [job, type, rows, size, stop_reason, iterations, indices, weights, quality, resolved,
                 warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: coreset}
        rows: {$ref: "#/components/schemas/Rows"}
        size: {type: integer, description: How many rows the coreset has.}
        stop_reason: {type: string, enum: [size, converged, target_kl, max_iterations]}
        iterations: {type: integer}
        indices:
          type: array
          items: {type: integer, minimum: 0}
          description: The chosen rows, distinct and ascending.
        weights:
          type: array
          items: {type: number, exclusiveMinimum: 0}
          description: One for each index. They are not normalised, and include the rows' own weights.
        corrected: {$ref: "#/components/schemas/Corrected"}
        quality: {$ref: "#/components/schemas/Quality"}
        dispersion: {$ref: "#/components/schemas/Dispersion"}
        resolved: {$ref: "#/components/schemas/ResolvedModel"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    CheckResult:
      type: object
      required: [job, type, rows, coreset, size, quality, resolved, warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: check}
        rows: {$ref: "#/components/schemas/Rows"}
        coreset: {type: string, description: The job whose rows were checked.}
        size: {type: integer, description: How many of its rows this model can use.}
        corrected: {$ref: "#/components/schemas/Corrected"}
        quality: {$ref: "#/components/schemas/Quality"}
        dispersion: {$ref: "#/components/schemas/Dispersion"}
        resolved: {$ref: "#/components/schemas/ResolvedModel"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    PosteriorResult:
      type: object
      description: |
        Its files are `draws.csv` (`.chain`, `.iteration`, `.draw` and the parameters), and a
        `chain-N.csv` in Stan's format for each chain.
      required: [job, type, rows, method, parameters, divergences, resolved, warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: posterior}
        rows: {$ref: "#/components/schemas/Rows"}
        method: {type: string, enum: [nuts, rwmh, laplace]}
        coreset: {type: string, description: "The coreset job, if it drew from one."}
        corrected: {$ref: "#/components/schemas/Corrected"}
        verdict: {$ref: "#/components/schemas/Verdict"}
        kl: {type: [number, "null"], description: As in `quality`.}
        quality:
          type: object
          description: Of the coreset, which is compared with all rows at these draws in one pass.
          required: [verdict, kl, check, draws]
          properties:
            verdict: {$ref: "#/components/schemas/Verdict"}
            kl:
              type: [number, "null"]
              description: The larger of `draws_kl` and the coreset's own KL. `null` if it is infinite.
            check:
              type: string
              enum: [posterior, coreset]
              description: >-
                `coreset` if the dataset was deleted, so that the verdict is the coreset job's alone.
            draws: {type: integer, description: How many of the draws were compared.}
            draws_kl: {type: [number, "null"], description: The KL in nats that they show.}
        parameters:
          type: array
          items: {$ref: "#/components/schemas/ParameterSummary"}
        derived:
          type: array
          items: {$ref: "#/components/schemas/ParameterSummary"}
        interval: {$ref: "#/components/schemas/Interval"}
        divergences: {type: integer, description: How many kept draws diverged.}
        dispersion: {$ref: "#/components/schemas/Dispersion"}
        resolved: {$ref: "#/components/schemas/ResolvedModel"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    ParameterSummary:
      type: object
      description: A result that version 0.1.0 stored lacks `lower`, `upper` and `p_positive`.
      required: [name, mean, sd, q05, q50, q95, ess_bulk, ess_tail, rhat]
      properties:
        name: {type: string}
        mean: {type: [number, "null"]}
        sd: {type: [number, "null"]}
        lower: {type: [number, "null"], description: The lower end of the central `interval`.}
        upper: {type: [number, "null"]}
        p_positive: {type: [number, "null"], description: The share of draws above 0.}
        q05: {type: [number, "null"]}
        q50: {type: [number, "null"]}
        q95: {type: [number, "null"]}
        ess_bulk: {type: [number, "null"], description: Effective draws for the centre.}
        ess_tail: {type: [number, "null"], description: Effective draws for `q05` and `q95`.}
        rhat: {type: [number, "null"], description: Rank-normalised. Above 1.01 is suspect.}

    DpmmResult:
      type: object
      description: |
        Its files are `labels.csv` (`.row`, `cluster`, `probability`, `log_density`),
        `variational.json` (every factor's parameters), and if asked for,
        `responsibilities.csv`. `cluster` is a position in `clusters`, from 0.
      required: [job, type, rows, stop_reason, iterations, clusters, alpha, elbo, coreset_rows,
                 resolved, warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: dpmm}
        rows: {$ref: "#/components/schemas/Rows"}
        stop_reason: {type: string, enum: [converged, max_iterations]}
        iterations: {type: integer}
        clusters:
          type: array
          description: Those that label a row, heaviest first.
          items:
            type: object
            required: [weight, rows, mean, mean_sd, covariance]
            properties:
              weight: {type: number}
              rows: {type: integer, description: How many rows it labels.}
              mean: {$ref: "#/components/schemas/Numbers"}
              mean_sd:
                $ref: "#/components/schemas/Numbers"
                description: The uncertainty of `mean`.
              rows_mean:
                $ref: "#/components/schemas/Numbers"
                description: >-
                  Of the rows, each weighted by its chance of being in the cluster. Unlike `mean`
                  and `covariance`, it has no part of the prior.
              rows_sd:
                $ref: "#/components/schemas/Numbers"
                description: The same rows' standard deviation, with their total weight as divisor.
              covariance:
                type: array
                items: {type: [array, number], items: {type: number}}
                description: >-
                  A matrix, as rows. Past 100 columns, one that is not `full` is only its diagonal.
        alpha:
          type: object
          description: The concentration's Gamma posterior.
          required: [shape, rate]
          properties:
            shape: {type: number}
            rate: {type: number}
        elbo:
          type: array
          description: On all rows, once an epoch and after each accepted move.
          items:
            type: object
            required: [step, value, after, components]
            properties:
              step: {type: integer}
              value: {type: [number, "null"]}
              after: {type: string, enum: [epoch, merge, delete, split]}
              components: {type: integer}
        coreset_rows:
          type: [integer, "null"]
          description: The size of the coreset that it started from, if any.
        resolved: {$ref: "#/components/schemas/ResolvedMixture"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    PredictResult:
      type: object
      description: |
        Its file `predictions.csv` has `.row` and every row, with `NA`
        where a value is missing. For a regression, `prediction` is the posterior mean of the modelled
        response, offset included. `mean_q05` and `mean_q95` bound that mean, and `q05` and `q95` a
        new observation. `mean_lower`, `mean_upper`, `lower` and `upper` do the same at `interval`.
        A family that takes `times` adds `median` and each `survival[TIME]`, with `_lower` and
        `_upper` after the first word for their bounds.
        For classes, it is the likeliest class, followed by each
        `probability[CLASS]`. Other families give `log_density`, and a mixture the columns of
        `labels.csv`.
      required: [job, type, rows, resolved, warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: predict}
        rows: {$ref: "#/components/schemas/Rows"}
        metrics:
          type: object
          description: Of the rows that have the response. Left out if none has.
          required: [rows, log_loss]
          properties:
            rows: {type: integer}
            accuracy: {type: [number, "null"], description: For classes.}
            rmse: {type: [number, "null"], description: For a number that is not censored.}
            log_loss: {type: [number, "null"], description: The mean negative log predictive density.}
        resolved:
          anyOf:
            - $ref: "#/components/schemas/ResolvedModel"
            - $ref: "#/components/schemas/ResolvedMixture"
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    LooResult:
      type: object
      description: |
        Log densities are in the data's units, and a row counts as often as its weight. Its file
        `pointwise.csv` has `.row`, `elpd_loo` and `pareto_k` for each row that the model uses.
      required:
        [job, type, rows, fit, dataset, label, elpd_loo, se, p_loo, lpd, pareto_k, k_threshold,
         high_k, resolved, warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: loo}
        rows: {$ref: "#/components/schemas/Rows"}
        fit: {type: string}
        dataset: {type: string}
        label: {$ref: "#/components/schemas/Label"}
        elpd_loo: {type: [number, "null"], description: The sum of the left-out log densities.}
        se: {type: [number, "null"], description: Its standard error.}
        p_loo: {type: [number, "null"], description: The effective number of parameters.}
        lpd: {type: [number, "null"], description: The sum with no row left out.}
        pareto_k: {$ref: "#/components/schemas/ParetoCounts"}
        k_threshold: {type: number, description: "The highest good k: 0.7, or less with few draws."}
        high_k:
          type: array
          description: Up to 100 rows above the threshold, the highest first.
          items:
            type: object
            required: [row, line, pareto_k, elpd_loo]
            properties:
              row: {type: integer}
              line: {type: [integer, "null"], description: Of the upload.}
              pareto_k: {type: [number, "null"], description: "`null` is infinite."}
              elpd_loo: {type: [number, "null"]}
        resolved: {$ref: "#/components/schemas/ResolvedModel"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    CompareResult:
      type: object
      required: [job, type, rows, models, resolved, warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: compare}
        rows: {$ref: "#/components/schemas/Rows"}
        models:
          type: array
          description: The best first.
          items:
            type: object
            required: [job, fit, label, elpd_loo, se, p_loo, pareto_k, elpd_diff, se_diff, weight]
            properties:
              job: {type: string, description: The loo job.}
              fit: {type: string}
              label: {$ref: "#/components/schemas/Label"}
              elpd_loo: {type: number}
              se: {type: [number, "null"]}
              p_loo: {type: [number, "null"]}
              pareto_k: {$ref: "#/components/schemas/ParetoCounts"}
              elpd_diff: {type: number, maximum: 0, description: From the best model.}
              se_diff: {type: [number, "null"], description: From the rows' paired differences.}
              weight: {type: number, description: Its share in the mixture that predicts best.}
        resolved: {type: object, description: Empty.}
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    EffectsResult:
      type: object
      description: It has `contrasts` and `ratios`, or for a number with no `values`, `slopes`.
      required:
        [job, type, rows, fit, dataset, label, variable, interval, predictions, resolved, warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: effects}
        rows: {$ref: "#/components/schemas/Rows"}
        fit: {type: string}
        dataset: {type: string}
        label: {$ref: "#/components/schemas/Label"}
        variable: {type: string}
        by: {type: string}
        interval: {$ref: "#/components/schemas/Interval"}
        predictions:
          $ref: "#/components/schemas/Effects"
          description: The mean response with the column set to each `value`.
        contrasts:
          $ref: "#/components/schemas/Effects"
          description: Each later prediction less the first.
        ratios:
          $ref: "#/components/schemas/Effects"
          description: Each later prediction over the first, or `null`s unless that is positive.
        slopes:
          $ref: "#/components/schemas/Effects"
          description: The mean derivative of the mean response in the column.
        resolved: {$ref: "#/components/schemas/ResolvedModel"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    PredictiveCheckResult:
      type: object
      description: It has `distribution` for a number, and `calibration` for classes.
      required:
        [job, type, rows, fit, dataset, label, interval, statistics, findings, resolved, warnings, files, timings]
      properties:
        job: {type: string}
        type: {type: string, const: predictive_check}
        rows: {$ref: "#/components/schemas/Rows"}
        fit: {type: string}
        dataset: {type: string}
        label: {$ref: "#/components/schemas/Label"}
        by: {type: string}
        interval: {$ref: "#/components/schemas/Interval"}
        statistics:
          type: array
          description: Each has its `observed` value, and a summary of its replicates.
          items:
            type: object
            required: [name, observed, mean, sd, lower, upper, p_positive, p]
            properties:
              name:
                type: string
                enum: [mean, sd, min, max, zeros, share]
                description: "`zeros` is a share of the rows. Three or more classes have a `share` each."
              by: {$ref: "#/components/schemas/Level"}
              class: {type: string}
              observed: {type: [number, "null"]}
              mean: {type: [number, "null"]}
              sd: {type: [number, "null"]}
              lower: {type: [number, "null"]}
              upper: {type: [number, "null"]}
              p_positive: {type: [number, "null"]}
              p: {$ref: "#/components/schemas/ReplicatedAbove"}
        findings:
          $ref: "#/components/schemas/Strings"
          description: What the model misses, in words. Empty if nothing is clear.
        distribution:
          type: array
          description: A histogram, as shares of the rows, with a summary of the replicates' shares.
          items:
            type: object
            required: [from, to, observed, mean, sd, lower, upper, p_positive]
            properties:
              from: {type: [number, "null"], description: "`null` in the first bin, which is open."}
              to: {type: [number, "null"]}
              observed: {type: number}
              mean: {type: [number, "null"]}
              sd: {type: [number, "null"]}
              lower: {type: [number, "null"]}
              upper: {type: [number, "null"]}
              p_positive: {type: [number, "null"]}
        calibration_p:
          $ref: "#/components/schemas/ReplicatedAbove"
          description: Of Pearson's χ² over all bins of `calibration`.
        calibration:
          type: array
          description: Bins of a class's chance, with a summary of its share in the replicates.
          items:
            type: object
            required: [class, weight, predicted, observed, mean, sd, lower, upper, p_positive, p]
            properties:
              class: {type: string}
              weight: {type: number, description: The rows in the bin.}
              predicted: {type: [number, "null"], description: Their mean chance.}
              observed: {type: number, description: The share of them in the class.}
              mean: {type: [number, "null"]}
              sd: {type: [number, "null"]}
              lower: {type: [number, "null"]}
              upper: {type: [number, "null"]}
              p_positive: {type: [number, "null"]}
              p: {$ref: "#/components/schemas/ReplicatedAbove"}
        resolved: {$ref: "#/components/schemas/ResolvedModel"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        files: {$ref: "#/components/schemas/Files"}
        timings: {$ref: "#/components/schemas/Timings"}

    Label: {type: string, description: "The fit's family and formula, for people to read."}
    Level:
      type: [number, string, "null"]
      description: A value of a column. `null` stands for the rows that miss it.
    ReplicatedAbove:
      type: [number, "null"]
      description: The share of replicates above the observed value, in which a tie counts half.
    ParetoCounts:
      type: object
      description: Rows by Pareto k, which is `bad` above the threshold and `very_bad` above 1.
      required: [good, bad, very_bad]
      properties:
        good: {type: number}
        bad: {type: number}
        very_bad: {type: number}
    Effects:
      type: array
      items:
        type: object
        required: [mean, sd, lower, upper, p_positive]
        properties:
          value: {$ref: "#/components/schemas/Level"}
          by: {$ref: "#/components/schemas/Level"}
          class: {type: string, description: "With three or more classes: whose chance this is."}
          mean: {type: [number, "null"]}
          sd: {type: [number, "null"]}
          lower: {type: [number, "null"]}
          upper: {type: [number, "null"]}
          p_positive: {type: [number, "null"]}

    Quality:
      type: object
      description: >-
        How well the rows compress the data, under this model only. It does not say that the model
        fits, and cross-validation on a coreset's rows is invalid.
      required: [kl, verdict, uniform_kl, parameters]
      properties:
        kl:
          type: [number, "null"]
          description: >-
            The estimated KL in nats between the coreset's posterior and the full one, averaged over
            both directions. `null` if it is infinite.
        verdict: {$ref: "#/components/schemas/Verdict"}
        check:
          type: string
          enum: [laplace, nuts, held_out]
          description: >-
            The draws at which the coreset was compared with all rows: of the two Laplace
            approximations; NUTS draws of the coreset's posterior too; or, for `log_lik`, the
            held-out columns. Absent from results that version 1 stored.
        parameters_from:
          type: string
          enum: [laplace, draws]
          description: Whether `parameters` is from Laplace approximations, as when absent, or NUTS draws.
        uniform_kl: {type: [number, "null"], description: The same for a uniform sample of this size.}
        parameters:
          type: array
          description: Under all rows and under the coreset, in the data's units.
          items:
            type: object
            required: [name, mean, sd, coreset_mean, coreset_sd]
            properties:
              name: {type: string}
              mean: {type: [number, "null"]}
              sd: {type: [number, "null"]}
              coreset_mean: {type: [number, "null"]}
              coreset_sd: {type: [number, "null"]}
    Verdict:
      type: string
      enum: [good, fair, poor, unverified]
      description: >-
        `good` is a KL from the posterior of all rows of at most 0.1, and `fair` of at most 1.
        `unverified` means that the estimate cannot be trusted, and a warning says why. A posterior's
        own `verdict` is that of its `quality`, or `good` on all rows, but `unverified` if its draws
        fail their checks. Version 1 stored none for all rows.
    Dispersion:
      type: [number, "null"]
      description: >-
        Pearson's, on all rows, for counts whose family fixes the variance. Above 1.5, a warning says
        that the intervals are too narrow.

    Corrected:
      type: boolean
      description: Whether the rows have a quadratic remainder, without which they are not enough.

    ResolvedModel:
      type: object
      description: What was set from the data.
      required: [family, total_weight]
      properties:
        algorithm:
          type: string
          description: Of a coreset and its posterior, the algorithm that gave the rows, or `all`.
        family: {$ref: "#/components/schemas/Family"}
        columns:
          $ref: "#/components/schemas/Strings"
          description: Those that the model reads.
        response: {type: string}
        offset: {type: string}
        trials: {type: string}
        event: {type: string, description: Of `Surv()`.}
        censoring: {type: string, description: The codes of `cens()`.}
        link: {type: string}
        weights: {type: string}
        where: {type: string}
        groups:
          type: array
          description: Each group term. Its effects are the parameters from position `first`, with `terms` fastest.
          items:
            type: object
            required: [name, terms, levels, first]
            properties:
              name: {type: string}
              terms: {$ref: "#/components/schemas/Strings"}
              levels: {type: integer}
              first: {type: integer}
        smooths:
          type: array
          description: Each `s(x)`. Its coefficients are `columns` parameters from position `first`.
          items:
            type: object
            required: [name, first, columns]
            properties:
              name: {type: string}
              first: {type: integer}
              columns: {type: integer}
        total_weight: {type: number, description: Of the rows used.}
        levels:
          type: object
          additionalProperties: {$ref: "#/components/schemas/Strings"}
          description: Of each factor, the reference first.
        classes: {$ref: "#/components/schemas/Strings"}
        positive_class: {type: string, description: The class that a logistic model takes as 1.}
        terms:
          type: array
          description: The design's columns, each standardised as (value − center) / scale.
          items:
            type: object
            required: [name, center, scale]
            properties:
              name: {type: string}
              center: {type: number}
              scale: {type: number}
        response_center: {type: number}
        response_scale: {type: number}
        parameters: {$ref: "#/components/schemas/Strings"}
        priors:
          type: object
          additionalProperties: {type: string}
          description: Of each parameter.
        draws:
          type: integer
          description: The columns of a `log_lik` matrix, or the draws that a prediction used.
    ResolvedMixture:
      type: object
      description: The spec's columns, variance and prior, with what was set from the data.
      required: [columns, variance, prior]
      properties:
        columns: {$ref: "#/components/schemas/Strings"}
        variance: {$ref: "#/components/schemas/Numbers"}
        prior:
          type: object
          required: [alpha, mean, variance]
          properties:
            alpha: {$ref: "#/components/schemas/Numbers"}
            mean: {$ref: "#/components/schemas/Numbers"}
            variance: {$ref: "#/components/schemas/Numbers"}
            degrees: {type: number}
            resolution: {$ref: "#/components/schemas/Numbers"}

    Rows:
      type: integer
      description: How many rows were used.
    Warnings:
      type: array
      items: {type: string}
      description: Sentences that a user should read.
    Files:
      type: array
      items: {type: string}
      description: >-
        Names, for `/v1/jobs/{id}/files/{name}`. Every job has `report.html`, a page with its plots,
        and `plots.json`, the data that they are drawn from.
    Timings:
      type: object
      description: Seconds, in all and for each stage.
      required: [total]
      properties:
        total: {type: number}
      additionalProperties: {type: number}
    Strings:
      type: array
      items: {type: string}
    Numbers:
      type: array
      items: {type: number}

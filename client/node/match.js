// Matches two PNG files, using only the .proto files.
// Usage: node match.js LEFT.png RIGHT.png [HOST:PORT] [--tls-ca PEM] [--calibration JSON]
// With the output of `stereobp calibration` as --calibration, it also requests a point cloud.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const options = { "tls-ca": { type: "string" }, calibration: { type: "string" } };
const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });
const [left, right, address = "127.0.0.1:50051"] = positionals;
const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
const definition = loadSync("stereobp/v1/stereo.proto", { includeDirs, defaults: true, keepCase: true });
const { createInsecure, createSsl } = grpc.credentials;
const credentials = flags["tls-ca"] ? createSsl(readFileSync(flags["tls-ca"])) : createInsecure();
const { stereobp } = grpc.loadPackageDefinition(definition);
const client = new stereobp.v1.StereoService(address, credentials, {
  "grpc.max_receive_message_length": -1, // The default of 4 MiB is only one megapixel of disparity.
});
const metadata = new grpc.Metadata();
if (process.env.STEREOBP_TOKEN) metadata.set("authorization", `Bearer ${process.env.STEREOBP_TOKEN}`);

const readPng = (path) => ({ format: "PIXEL_FORMAT_PNG", data: readFileSync(path) });
const request = { left: readPng(left), right: readPng(right) };
if (flags.calibration) {
  request.calibration = JSON.parse(readFileSync(flags.calibration, "utf8"));
  request.outputs = { point_cloud: true };
}
const response = await promisify(client.match).call(client, request, metadata);
if (response.status?.code) throw new Error(response.status.message);
for (const { message } of response.diagnostics) console.warn(message);
if (response.diagnostics.some(({ result_withheld }) => result_withheld)) throw new Error("the frame is invalidated");

// The copy aligns the bytes, as a Float32Array requires. Rows are packed, and NaN means unknown.
const { width, height, data } = response.disparity;
const disparity = new Float32Array(new Uint8Array(data).buffer);
const known = disparity.filter((value) => !Number.isNaN(value)).sort();
console.log(`${width}x${height}: ${known.length} pixels known, median disparity ${known[known.length >> 1]} px`);
if (response.point_cloud) console.log(`${response.point_cloud.count} points`);

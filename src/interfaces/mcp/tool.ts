import type { z } from "zod";
import type { Client } from "../../client/mod.ts";

/** Whose memory a connection works on. The model never chooses this. */
export interface Identity {
  scope: { app_id: string; project_id: string };
  userId: string;
  assistantId: string;
  sessionId: string;
  /** False where the next call will get another `sessionId`, unless the model names this one. */
  keepsSession: boolean;
}

export interface Connection extends Identity {
  /** Carries the caller's own key, so a tool can do nothing that the caller could not. */
  client: Client;
}

export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  name: string;
  description: string;
  effect: "reads" | "adds" | "destroys";
  input: Shape;
  run(input: z.output<z.ZodObject<Shape>>, connection: Connection): Promise<string>;
}

export function defineTool<Shape extends z.ZodRawShape>(tool: Tool<Shape>): Tool {
  return tool as unknown as Tool;
}

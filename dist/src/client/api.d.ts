export declare const ROUTES: Record<keyof Api, string>;
export type Api = components["schemas"];
export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** @description Add messages to a session */
        add: {
            input: {
                /** @description Makes the session this user's own */
                user_id?: string | null;
                /** @description Required without user_id */
                session_id?: string | null;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                /** @description The sender of assistant messages that name none */
                agent_id?: string | null;
                /** @description Without user_id, at most 500 */
                messages: ({
                    /**
                     * @description System and developer turns are not remembered
                     * @enum {string}
                     */
                    role?: "user" | "assistant" | "tool" | "function" | "system" | "developer";
                    /** @description Text, or a list of EverOS's items or of OpenAI's, Anthropic's or the Vercel AI SDK's parts */
                    content?: (string | ({
                        type: string;
                    } & {
                        [key: string]: any;
                    })[]) | null;
                    /** @description In place of content, as in the Vercel AI SDK's UI messages */
                    parts?: ({
                        type: string;
                    } & {
                        [key: string]: any;
                    })[];
                    /** @description In place of role, for an item of OpenAI's Responses API */
                    type?: string | null;
                    /** @description Unique in the session. A resend with it is stored once */
                    message_id?: string | null;
                    /** @description Becomes its message_id, unless another message has that */
                    id?: string | number | null;
                    /** @description Required without user_id */
                    sender_id?: string | null;
                    sender_name?: string | null;
                    /** @description In place of sender_name */
                    name?: string | null;
                    /** @description ISO 8601, or epoch milliseconds; below 10^11, seconds. Required without user_id */
                    timestamp?: (number | string) | null;
                    tool_calls?: ({
                        id: string;
                        /** @default function */
                        type?: string;
                        function: {
                            name: string;
                            arguments: string;
                        };
                    } | {
                        id: string;
                        /** @constant */
                        type: "custom";
                        custom: {
                            name: string;
                            input: string;
                        };
                    })[] | null;
                    tool_call_id?: string | null;
                    /** @description As on the request, whose keys these override */
                    metadata?: unknown;
                    expires_at?: (number | string) | null;
                } & {
                    [key: string]: any;
                })[];
                /** @description A flat object, returned with the memory and filtered on as `metadata.<key>` */
                metadata?: {
                    [key: string]: string | number | boolean | null;
                } | null;
                /** @description From then on the messages are not served, and are erased */
                expires_at?: (number | string) | null;
                defer_extraction?: boolean;
                async_mode?: boolean;
                /** @description For a deliberate import: also stores messages that were lately erased */
                restore?: boolean;
            };
            output: {
                message_count: number;
                /** @enum {string} */
                status: "accumulated" | "extracted";
                /** @description With `extracted`: an episode is the dated transcript, since no chat model has narrated it */
                verbatim?: boolean;
                /** @description The fields and parts that were not kept, if any */
                ignored?: string[];
                /** @description The pages or parts of a file that could not be read, if any */
                left_out?: string[];
            } | {
                /** @constant */
                status: "queued";
                message_count: number;
                /** @description The session's unfinished tasks, this one included */
                pending: number;
                /** @description The fields and parts that were not kept, if any */
                ignored?: string[];
                /** @description The pages or parts of a file that could not be read, if any */
                left_out?: string[];
            };
        };
        /** @description Turn a session's buffered messages into memory now */
        flush: {
            input: {
                /** @description Makes the session this user's own */
                user_id?: string | null;
                /** @description Required without user_id */
                session_id?: string | null;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                /** @description Prompt templates for this call, by slot */
                prompts?: {
                    [key: string]: string;
                };
            };
            output: {
                /** @enum {string} */
                status: "extracted" | "no_extraction";
                /** @description With `extracted`: an episode is the dated transcript, since no chat model has narrated it */
                verbatim?: boolean;
            } | {
                /** @constant */
                status: "queued";
                message_count: number;
                /** @description The session's unfinished tasks, this one included */
                pending: number;
            };
        };
        /** @description List an owner's memories of one kind */
        get: {
            input: {
                user_id?: string | null;
                agent_id?: string | null;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                /** @enum {string} */
                memory_type: "episode" | "profile" | "agent_case" | "agent_skill";
                page?: number;
                page_size?: number;
                /**
                 * @default timestamp
                 * @enum {string}
                 */
                sort_by?: "timestamp" | "updated_at";
                /**
                 * @default desc
                 * @enum {string}
                 */
                sort_order?: "desc" | "asc";
                /** @description A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key>; for episodes, also tag */
                filters?: {
                    [key: string]: unknown;
                } | null;
                /** @description Accepted and ignored */
                with_readable_episode?: boolean | null;
            };
            output: {
                episodes: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    user_id: string;
                    session_id: string | null;
                    timestamp: string;
                    sender_ids: string[];
                    summary: string;
                    subject: string;
                    episode: string;
                    /** @constant */
                    type: "Conversation";
                    parent_id: string | null;
                    parent_type: string;
                    /** @description The text is the dated transcript: no chat model has narrated it */
                    verbatim: boolean;
                    tags: string[];
                    /** @description That of its messages; a later one's keys win */
                    metadata: {
                        [key: string]: string | number | boolean;
                    } | null;
                    edited_at: string | null;
                    /** @description After an edit: whether its facts have followed */
                    reflect_state: ("pending" | "done") | null;
                    /** @description For `update` */
                    version: string;
                    atomic_facts: {
                        id: string;
                        content: string;
                        superseded_by: string | null;
                    }[];
                }[];
                profiles: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    created_at: string;
                    updated_at: string;
                    user_id: string;
                    /** @description For `edit` */
                    version: number;
                    profile_data: {
                        summary: string;
                        explicit_info: {
                            [key: string]: unknown;
                        }[];
                        implicit_traits: {
                            [key: string]: unknown;
                        }[];
                        profile_timestamp_ms: number;
                    };
                }[];
                agent_cases: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    /** @description As a skill's source_case_ids names it */
                    entry_id: string;
                    agent_id: string;
                    session_id: string | null;
                    task_intent: string;
                    approach: string;
                    quality_score: number;
                    key_insight: string | null;
                    timestamp: string;
                }[];
                agent_skills: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    created_at: string;
                    updated_at: string;
                    agent_id: string;
                    name: string;
                    description: string;
                    content: string;
                    confidence: number;
                    maturity_score: number;
                    source_case_ids: string[];
                }[];
                total_count: number;
                count: number;
            };
        };
        /** @description Search a user's episodes, or an agent's cases and skills */
        search: {
            input: {
                user_id?: string | null;
                agent_id?: string | null;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                query: string;
                /**
                 * @default hybrid
                 * @enum {string}
                 */
                method?: "keyword" | "vector" | "hybrid" | "agentic" | "llm_multiround";
                top_k?: number;
                radius?: number | null;
                min_score?: number | null;
                include_profile?: boolean;
                enable_llm_rerank?: boolean;
                /** @description Show each signal's share in each score */
                explain?: boolean;
                /** @description A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key> */
                filters?: {
                    [key: string]: unknown;
                } | null;
                /** @description Accepted and ignored */
                with_readable_episode?: boolean | null;
            };
            output: {
                episodes: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    user_id: string;
                    session_id: string | null;
                    timestamp: string;
                    sender_ids: string[];
                    summary: string;
                    subject: string;
                    episode: string;
                    /** @constant */
                    type: "Conversation";
                    parent_id: string | null;
                    parent_type: string;
                    /** @description The text is the dated transcript: no chat model has narrated it */
                    verbatim: boolean;
                    tags: string[];
                    /** @description That of its messages; a later one's keys win */
                    metadata: {
                        [key: string]: string | number | boolean;
                    } | null;
                    edited_at: string | null;
                    /** @description After an edit: whether its facts have followed */
                    reflect_state: ("pending" | "done") | null;
                    score: number;
                    /** @description Each signal's share, greatest first */
                    explain?: {
                        [key: string]: number;
                    };
                    /** @description Its messages are still buffered */
                    provisional: boolean;
                    /** @description The start of the passage that matched best */
                    excerpt: string;
                    atomic_facts: {
                        id: string;
                        content: string;
                        superseded_by: string | null;
                        score: number;
                        /** @description Each signal's share, greatest first */
                        explain?: {
                            [key: string]: number;
                        };
                    }[];
                }[];
                profiles: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    created_at: string;
                    updated_at: string;
                    user_id: string;
                    /** @description For `edit` */
                    version: number;
                    profile_data: {
                        summary: string;
                        explicit_info: {
                            [key: string]: unknown;
                        }[];
                        implicit_traits: {
                            [key: string]: unknown;
                        }[];
                        profile_timestamp_ms: number;
                    };
                    score: null;
                }[];
                agent_cases: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    /** @description As a skill's source_case_ids names it */
                    entry_id: string;
                    agent_id: string;
                    session_id: string | null;
                    task_intent: string;
                    approach: string;
                    quality_score: number;
                    key_insight: string | null;
                    timestamp: string;
                    score: number;
                    /** @description Each signal's share, greatest first */
                    explain?: {
                        [key: string]: number;
                    };
                }[];
                agent_skills: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    created_at: string;
                    updated_at: string;
                    agent_id: string;
                    name: string;
                    description: string;
                    content: string;
                    confidence: number;
                    maturity_score: number;
                    source_case_ids: string[];
                    score: number;
                    /** @description Each signal's share, greatest first */
                    explain?: {
                        [key: string]: number;
                    };
                }[];
                unprocessed_messages: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    session_id: string;
                    sender_id: string;
                    sender_name: string | null;
                    /** @enum {string} */
                    role: "user" | "assistant" | "tool";
                    content: string | {
                        [key: string]: unknown;
                    }[];
                    timestamp: string;
                    tool_calls: unknown[] | null;
                    tool_call_id: string | null;
                    metadata: {
                        [key: string]: string | number | boolean;
                    } | null;
                }[];
                /** @description How the answer falls short of what was asked */
                notices: string[];
            };
        };
        /** @description Get context that is ready for a prompt */
        recall: {
            input: {
                user_id?: string | null;
                agent_id?: string | null;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                query: string;
                /** @description A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key> */
                filters?: {
                    [key: string]: unknown;
                } | null;
                max_tokens?: number;
                top_k?: number | null;
                min_score?: number | null;
                /** @description Texts that the prompt already has: messages that say just that are left out */
                in_prompt?: string[] | null;
                /** @description Knowledge bases to draw on as well */
                knowledge_base_ids?: string[] | null;
                /** @description All but knowledge by default */
                kinds?: ("message" | "fact" | "episode" | "profile" | "foresight" | "agent_case" | "agent_skill" | "knowledge")[] | null;
                /** @description Show each signal's share in each score */
                explain?: boolean;
                /** @description Epoch milliseconds or ISO 8601: what held then */
                as_of?: number | string | null;
            };
            output: {
                context: string;
                tokens: number;
                items: {
                    /** @enum {string} */
                    kind: "message" | "fact" | "episode" | "profile" | "foresight" | "agent_case" | "agent_skill" | "knowledge";
                    id: string;
                    text: string;
                    score: number | null;
                    timestamp: string | null;
                    session_id: string | null;
                    sender_id: string | null;
                    episode_id: string | null;
                    message_ids: string[] | null;
                    superseded_by: string | null;
                    metadata: {
                        [key: string]: string | number | boolean;
                    } | null;
                    /** @description Each signal's share, greatest first */
                    explain?: {
                        [key: string]: number;
                    };
                }[];
                notices: string[];
            };
        };
        /** @description Estimate, then start, the model's work on episodes that have not had it */
        reextract: {
            input: {
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                /** @description Every user of the scope by default */
                user_id?: string | null;
                session_id?: string | null;
                /** @description Without it, nothing is started and nothing is spent */
                confirm?: boolean;
                /** @description Prompt templates for this call, by slot */
                prompts?: {
                    [key: string]: string;
                };
            };
            output: {
                /** @enum {string} */
                status: "estimated" | "queued";
                episodes: number;
                /** @description For narratives, facts and profiles; agents' tasks add up to three each */
                model_calls: number;
                input_tokens: number;
                output_tokens: number;
            };
        };
        /** @description List the users and agents who have memory, by scope and id */
        listOwners: {
            input: {
                /**
                 * @description Part of a name, an id or a scope, in any letter case
                 * @default
                 */
                search?: string;
                /** @description By itself, all of the app's projects */
                app_id?: string;
                project_id?: string;
                user_id?: string | null;
                agent_id?: string | null;
                page?: number;
                page_size?: number;
            };
            output: {
                total: number;
                page: number;
                page_size: number;
                items: {
                    app_id: string;
                    project_id: string;
                    /** @description user or agent */
                    track: string;
                    id: string;
                    /** @description The sender_name of their latest messages */
                    name: string | null;
                    /** @description Changes whenever their memory does */
                    version: number;
                    /** @description A user's episodes, or an agent's cases */
                    memories: number;
                    open_cells: number;
                    markdown_bytes: number;
                }[];
            };
        };
        /** @description List the scopes that have memory or knowledge */
        listScopes: {
            input: Record<string, never>;
            output: {
                /** @description The first 1000 */
                scopes: {
                    app_id: string;
                    project_id: string;
                }[];
            };
        };
        /** @description List a user's conversations that are not episodes yet, latest first */
        listOpen: {
            input: {
                user_id: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                page?: number;
                page_size?: number;
            };
            output: {
                conversations: {
                    /** @description That of its provisional episode */
                    id: string;
                    session_id: string;
                    /** @description Other users are in it */
                    shared: boolean;
                    message_count: number;
                    /** @description The last 10. `provenance` gives all */
                    messages: {
                        id: string;
                        app_id: string;
                        project_id: string;
                        session_id: string;
                        sender_id: string;
                        sender_name: string | null;
                        /** @enum {string} */
                        role: "user" | "assistant" | "tool";
                        content: string | {
                            [key: string]: unknown;
                        }[];
                        timestamp: string;
                        tool_calls: unknown[] | null;
                        tool_call_id: string | null;
                        metadata: {
                            [key: string]: string | number | boolean;
                        } | null;
                    }[];
                }[];
                total_count: number;
                count: number;
            };
        };
        /** @description List a user's facts, newest first */
        listFacts: {
            input: {
                user_id: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                include_superseded?: boolean;
                page?: number;
                page_size?: number;
                /** @description A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key> */
                filters?: {
                    [key: string]: unknown;
                } | null;
            };
            output: {
                facts: {
                    id: string;
                    content: string;
                    superseded_by: string | null;
                    timestamp: string;
                    /** @description When it became true, if that was before it was said */
                    valid_from: string | null;
                    session_id: string | null;
                    episode_id: string;
                    message_ids: string[];
                    /** @description For `update` */
                    version: string;
                }[];
                total_count: number;
                count: number;
            };
        };
        /** @description Show the messages that a memory came from, and what has happened to it */
        provenance: {
            input: {
                /** @enum {string} */
                memory_type: "episode" | "atomic_fact" | "profile" | "agent_case" | "agent_skill";
                /** @description A long id, or a 24-hex alias */
                memory_id: string;
                /** @description Narrows a profile to one item */
                item_id?: string | null;
                app_id?: string | null;
                project_id?: string | null;
            };
            output: {
                /** @description The memory as it reads now */
                text: string;
                /** @description Of an episode or a fact, for `update` */
                version: string | null;
                /** @description All of it, if it is an episode */
                episode: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    user_id: string;
                    session_id: string | null;
                    timestamp: string;
                    sender_ids: string[];
                    summary: string;
                    subject: string;
                    episode: string;
                    /** @constant */
                    type: "Conversation";
                    parent_id: string | null;
                    parent_type: string;
                    /** @description The text is the dated transcript: no chat model has narrated it */
                    verbatim: boolean;
                    tags: string[];
                    /** @description That of its messages; a later one's keys win */
                    metadata: {
                        [key: string]: string | number | boolean;
                    } | null;
                    edited_at: string | null;
                    /** @description After an edit: whether its facts have followed */
                    reflect_state: ("pending" | "done") | null;
                    /** @description For `update` */
                    version: string;
                    atomic_facts: {
                        id: string;
                        content: string;
                        superseded_by: string | null;
                    }[];
                } | null;
                messages: {
                    id: string;
                    app_id: string;
                    project_id: string;
                    session_id: string;
                    sender_id: string;
                    sender_name: string | null;
                    /** @enum {string} */
                    role: "user" | "assistant" | "tool";
                    content: string | {
                        [key: string]: unknown;
                    }[];
                    timestamp: string;
                    tool_calls: unknown[] | null;
                    tool_call_id: string | null;
                    metadata: {
                        [key: string]: string | number | boolean;
                    } | null;
                }[];
                /** @description The ids of the episodes or cases that it was made from */
                derived_from: string[];
                history: {
                    /** @enum {string} */
                    event: "edited" | "fact_deleted" | "message_deleted" | "merged_into" | "supersedes" | "superseded_by" | "rated";
                    /** @description Null where the files do not say */
                    at: string | null;
                    /** @description The other memory */
                    memory_id?: string | null;
                    /** @description The other fact's text */
                    content?: string | null;
                    item_id?: string | null;
                    fields?: string[] | null;
                    rating?: string | null;
                    reason?: string | null;
                    note?: string | null;
                    suggestion?: string | null;
                }[];
            };
        };
        /** @description Add, change and delete the items of a user's profile */
        edit: {
            input: {
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                user_id: string;
                memory_type?: "profile" | null;
                operations: {
                    /** @enum {string} */
                    action: "add" | "update" | "delete";
                    /** @enum {string} */
                    type: "explicit_info" | "implicit_traits";
                    item_id?: string | null;
                    /** @description Other keys are kept. A null never overwrites */
                    data?: ({
                        category?: string | null;
                        trait?: string | null;
                        description?: string | null;
                    } & {
                        [key: string]: any;
                    }) | null;
                    reason?: string | null;
                }[];
                /** @description The profile's, as last read. If it has changed since, the answer is 409 */
                version?: number | null;
            };
            output: {
                user_id: string;
                version: number;
                applied: number;
                results: {
                    op_index: number;
                    /** @enum {string} */
                    action: "add" | "update" | "delete";
                    /** @enum {string} */
                    type: "explicit_info" | "implicit_traits";
                    /** @enum {string} */
                    status: "applied" | "rejected";
                    item_id: string | null;
                    new_item_id: string | null;
                    error: string | null;
                }[];
                profile: {
                    summary: string;
                    explicit_info: {
                        [key: string]: unknown;
                    }[];
                    implicit_traits: {
                        [key: string]: unknown;
                    }[];
                    profile_timestamp_ms: number;
                };
            };
        };
        /** @description Correct an episode or one fact; what was drawn from it follows. Answers with the episode */
        update: {
            input: {
                /** @enum {string} */
                memory_type: "episode" | "atomic_fact";
                /** @description A long id, or a 24-hex alias */
                memory_id: string;
                patch: {
                    /** @description At most 8,000 characters, or twice its present length */
                    episode?: string | null;
                    summary?: string | null;
                    subject?: string | null;
                    /** @description A fact's */
                    content?: string | null;
                };
                /** @description The memory's, as last read. If it has changed since, 409 */
                version?: string | null;
                /** @description Also clears the earlier text out of the journal and the indexes */
                erase_earlier?: boolean;
                reason?: {
                    /** @enum {string} */
                    code: "hallucination" | "wrong_subject" | "wrong_time" | "redundant" | "privacy" | "style" | "other" | "missing";
                    note?: string | null;
                } | null;
                app_id?: string | null;
                project_id?: string | null;
            };
            output: {
                id: string;
                app_id: string;
                project_id: string;
                user_id: string;
                session_id: string | null;
                timestamp: string;
                sender_ids: string[];
                summary: string;
                subject: string;
                episode: string;
                /** @constant */
                type: "Conversation";
                parent_id: string | null;
                parent_type: string;
                /** @description The text is the dated transcript: no chat model has narrated it */
                verbatim: boolean;
                tags: string[];
                /** @description That of its messages; a later one's keys win */
                metadata: {
                    [key: string]: string | number | boolean;
                } | null;
                edited_at: string | null;
                /** @description After an edit: whether its facts have followed */
                reflect_state: ("pending" | "done") | null;
                /** @description For `update` */
                version: string;
                atomic_facts: {
                    id: string;
                    content: string;
                    superseded_by: string | null;
                }[];
                /** @description It already read so: nothing was written */
                unchanged: boolean;
            };
        };
        /** @description Erase an owner, a session, or one owner's copy of a session */
        deleteMemory: {
            input: {
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                user_id?: string | null;
                agent_id?: string | null;
                session_id?: string | null;
                /** @description With a session: skills learned from it stay, less the lines that quote it. The Python SDK's default */
                keep_skills?: boolean | null;
                /** @description Says what would go, and changes nothing */
                dry_run?: boolean;
            };
            output: {
                /** @description Memories of all types; messages and knowledge bases are not among them */
                count: number;
                counts: {
                    [key: string]: number;
                };
                /** @description What went from a message that was named, or that said a fact */
                removed: string[];
                /** @description The sentences that went with it from episodes that someone had corrected */
                corrections: {
                    episode_id: string;
                    lost: string[];
                }[];
                /** @description Group chats in which other users keep their copy */
                shared_sessions: string[];
                /** @description Succeeds when no byte of them is left. Empty in a dry run */
                task_id: string;
                filters: ("user_id" | "agent_id" | "session_id")[];
            };
        };
        /** @description Erase episodes, with their messages and all that was drawn from them, or single facts or cases */
        deleteByIds: {
            input: {
                /** @enum {string} */
                memory_type: "episode" | "atomic_fact" | "agent_case";
                memory_ids: string[];
                /** @description A fact takes with it the sentences of the messages that say it */
                with_sources?: boolean;
                /** @description Checked and not kept: an erasure leaves no record */
                reason?: {
                    /** @enum {string} */
                    code: "hallucination" | "wrong_subject" | "wrong_time" | "redundant" | "privacy" | "style" | "other" | "missing";
                    note?: string | null;
                } | null;
                /** @description Says what would go, and changes nothing */
                dry_run?: boolean;
                app_id?: string | null;
                project_id?: string | null;
            };
            output: {
                /** @description Memories of all types; messages and knowledge bases are not among them */
                count: number;
                counts: {
                    [key: string]: number;
                };
                /** @description What went from a message that was named, or that said a fact */
                removed: string[];
                /** @description The sentences that went with it from episodes that someone had corrected */
                corrections: {
                    episode_id: string;
                    lost: string[];
                }[];
                /** @description Group chats in which other users keep their copy */
                shared_sessions: string[];
                /** @description Succeeds when no byte of them is left. Empty in a dry run */
                task_id: string;
                /** @enum {string} */
                memory_type: "episode" | "atomic_fact" | "agent_case";
                /** @constant */
                success: true;
            };
        };
        /** @description Erase one message or a part of it: every copy, or one owner's. Its episode is made again without it */
        deleteMessage: {
            input: {
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                user_id?: string | null;
                agent_id?: string | null;
                session_id: string;
                message_id: string;
                /** @description Only this part of it. 409 if it does not say that */
                quote?: string | null;
                /** @description Says what would go, and changes nothing */
                dry_run?: boolean;
            };
            output: {
                /** @description Memories of all types; messages and knowledge bases are not among them */
                count: number;
                counts: {
                    [key: string]: number;
                };
                /** @description What went from a message that was named, or that said a fact */
                removed: string[];
                /** @description The sentences that went with it from episodes that someone had corrected */
                corrections: {
                    episode_id: string;
                    lost: string[];
                }[];
                /** @description Group chats in which other users keep their copy */
                shared_sessions: string[];
                /** @description Succeeds when no byte of them is left. Empty in a dry run */
                task_id: string;
            };
        };
        /** @description Replace a message's text or a part of it: in every copy, or in one owner's. The earlier words are erased */
        updateMessage: {
            input: {
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                user_id?: string | null;
                agent_id?: string | null;
                session_id: string;
                message_id: string;
                /** @description Only this part of it. 409 if it does not say that */
                quote?: string | null;
                /** @description Says what would go, and changes nothing */
                dry_run?: boolean;
                content: string;
            };
            output: {
                /** @description Memories of all types; messages and knowledge bases are not among them */
                count: number;
                counts: {
                    [key: string]: number;
                };
                /** @description What went from a message that was named, or that said a fact */
                removed: string[];
                /** @description The sentences that went with it from episodes that someone had corrected */
                corrections: {
                    episode_id: string;
                    lost: string[];
                }[];
                /** @description Group chats in which other users keep their copy */
                shared_sessions: string[];
                /** @description Succeeds when no byte of them is left. Empty in a dry run */
                task_id: string;
            };
        };
        /** @description Rate a memory, without changing it */
        feedback: {
            input: {
                /** @enum {string} */
                memory_type: "episode" | "profile" | "agent_case" | "agent_skill";
                /** @description A long id, or a 24-hex alias */
                memory_id: string;
                /** @description The item of a profile */
                item_id?: string | null;
                /** @enum {string} */
                rating: "positive" | "negative";
                reason?: ("hallucination" | "wrong_subject" | "wrong_time" | "redundant" | "privacy" | "style" | "other" | "outdated") | null;
                note?: string | null;
                suggestion?: string | null;
                app_id?: string | null;
                project_id?: string | null;
            };
            output: {
                id: string;
            };
        };
        /** @description List what a user asked the assistant to forget, newest first */
        listForgotten: {
            input: {
                user_id: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                page?: number;
                page_size?: number;
            };
            output: {
                forgotten: {
                    id: string;
                    /** @description When the user asked */
                    timestamp: string;
                    /** @description Where they asked */
                    episode_id: string;
                    restored_at: string | null;
                    facts: {
                        id: string;
                        content: string;
                    }[];
                    messages: {
                        message_id: string;
                        session_id: string;
                        content: string;
                    }[];
                }[];
                total_count: number;
                count: number;
            };
        };
        /** @description Undo a request to forget, so that what it hid is recalled again */
        restoreForgotten: {
            input: {
                user_id: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                /** @description A long id, or a 24-hex alias */
                id: string;
            };
            output: {
                id: string;
                /** @description When the user asked */
                timestamp: string;
                /** @description Where they asked */
                episode_id: string;
                restored_at: string | null;
                facts: {
                    id: string;
                    content: string;
                }[];
                messages: {
                    message_id: string;
                    session_id: string;
                    content: string;
                }[];
            };
        };
        /** @description Add tags to episodes */
        bindTags: {
            input: {
                /** @constant */
                memory_type: "episode";
                memory_ids: string[];
                tags: string[];
                app_id?: string | null;
                project_id?: string | null;
            };
            output: {
                /** @description The ids sent */
                requested: number;
                /** @description The episodes found, changed or not */
                matched: number;
            };
        };
        /** @description Take tags off episodes */
        unbindTags: {
            input: {
                /** @constant */
                memory_type: "episode";
                memory_ids: string[];
                tags: string[];
                app_id?: string | null;
                project_id?: string | null;
            };
            output: {
                /** @description The ids sent */
                requested: number;
                /** @description The episodes found, changed or not */
                matched: number;
            };
        };
        /** @description Overwrite episodes' tags */
        replaceTags: {
            input: {
                /** @constant */
                memory_type: "episode";
                memory_ids: string[];
                tags: string[];
                app_id?: string | null;
                project_id?: string | null;
            };
            output: {
                /** @description The ids sent */
                requested: number;
                /** @description The episodes found, changed or not */
                matched: number;
            };
        };
        /** @description List tasks, newest first */
        listTasks: {
            input: {
                session_id?: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                /** @enum {string} */
                status?: "queued" | "processing" | "success" | "failed";
                /** @description RFC 3339 or epoch milliseconds; of a task's creation, inclusive */
                start?: string;
                /** @description RFC 3339 or epoch milliseconds; of a task's creation, inclusive */
                end?: string;
                page?: number;
                /** @description Lowered to 100 */
                page_size?: number;
            };
            output: {
                total: number;
                page: number;
                page_size: number;
                items: {
                    id: string;
                    /** @enum {string} */
                    status: "queued" | "processing" | "success" | "failed";
                    task_type: string;
                    error: string | null;
                    error_code: string | null;
                    created_at: string;
                    finished_at: string | null;
                    /** @description The type of what it makes */
                    object: string | null;
                    object_id: string | null;
                }[];
            };
        };
        /** @description Count tasks by status */
        taskStats: {
            input: {
                /** @description RFC 3339 or epoch milliseconds; of a task's creation, inclusive */
                start?: string;
                /** @description RFC 3339 or epoch milliseconds; of a task's creation, inclusive */
                end?: string;
            };
            output: {
                total: number;
                start: string;
                end: string;
                /** @description None is ever pending */
                by_status: {
                    [key: string]: number;
                };
            };
        };
        /** @description Read a task */
        getTask: {
            input: {
                task_id: string;
            };
            output: {
                id: string;
                /** @enum {string} */
                status: "queued" | "processing" | "success" | "failed";
                task_type: string;
                error: string | null;
                error_code: string | null;
                created_at: string;
                finished_at: string | null;
                /** @description The type of what it makes */
                object: string | null;
                object_id: string | null;
            };
        };
        /** @description Count the records in the files, and list the files that need mending */
        cascadeStatus: {
            input: {
                /** @description Answer only once the scan at start has ended */
                wait?: boolean;
            };
            output: {
                /** @description If not, edits by hand wait for the next scan */
                watching: boolean;
                pending: number;
                pending_vectors: number;
                records: {
                    [key: string]: number;
                };
                damaged_files: number;
                problems: {
                    file: string;
                    line: number;
                    message: string;
                    unreadable: boolean;
                }[];
                failures: string[];
            };
        };
        /** @description Take in edits by hand now */
        cascadeSync: {
            input: {
                /**
                 * @description A file or folder in the root. By default, all of it
                 * @default
                 */
                path?: string;
                /** @description Read files that look unchanged too */
                force?: boolean;
            };
            output: {
                /** @description How many were read */
                files: number;
            };
        };
        /** @description Drop every index and vector, and make them again from the files */
        cascadeRebuild: {
            input: Record<string, never>;
            output: {
                files: number;
            };
        };
        /** @description Queue the clustering of episodes, and the learning of skills from cases, where that was never done */
        cascadeBackfill: {
            input: {
                clusters?: boolean;
                skills?: boolean;
            };
            output: {
                runs: number;
            };
        };
        /** @description Take in every edit by hand, then follow no more until the next start */
        cascadeQuiesce: {
            input: Record<string, never>;
            output: {
                /** @constant */
                quiesced: true;
                drained: number;
                pending_before: number;
                pending_after: number;
                failed_permanent: number;
            };
        };
        /** @description Write one owner, or a whole scope, to a file for `everkeep export` */
        exportMemory: {
            input: {
                /** @description The name of a file in .index/everkeep/transfers */
                transfer: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                user_id?: string | null;
                agent_id?: string | null;
            };
            output: {
                owners: number;
                files: number;
                buffered_messages: number;
            };
        };
        /** @description Read an export from a file left by `everkeep import` */
        importMemory: {
            input: {
                /** @description The name of a file in .index/everkeep/transfers */
                transfer: string;
                /** @description By default, that of the export */
                app_id?: string;
                project_id?: string;
            };
            output: {
                owners: number;
                files: number;
                buffered_messages: number;
            };
        };
        /** @description Fire a cron or manual strategy, and wait until the scheduler is idle */
        trigger: {
            input: {
                name: string;
                /** @description Seconds to wait. The run goes on after them */
                timeout?: number;
                /** @description Fire it even if it is disabled */
                force?: boolean;
                /** @description For a manual trigger that takes one */
                payload?: unknown;
            };
            output: {
                /** @enum {string} */
                status: "ok" | "timeout" | "not_dispatched";
                name: string;
                dispatched: number;
                /** @description One for each attempt */
                runs: {
                    run_id: string;
                    /** @enum {string} */
                    status: "queued" | "running" | "success" | "failed" | "dead_letter" | "cancelled";
                    error: string | null;
                }[];
            };
        };
        /** @description Emit an event of your own, which fires the strategies and wakes the runs that wait for it */
        emitEvent: {
            input: {
                name: string;
                /** @default {} */
                payload?: {
                    [key: string]: unknown;
                };
            };
            output: {
                name: string;
            };
        };
        /** @description List the strategies, as ome.toml has set them */
        listStrategies: {
            input: Record<string, never>;
            output: {
                strategies: {
                    name: string;
                    description: string | null;
                    enabled: boolean;
                    /** @description Callers rely on it, so it cannot be disabled nor its runs cancelled */
                    essential: boolean;
                    /** @description Its provider is down */
                    paused: boolean;
                    triggers: {
                        /** @enum {string} */
                        kind: "event" | "idle" | "cron" | "manual";
                        event?: string;
                        idle_seconds?: number;
                        cron?: string;
                        next_at?: string | null;
                    }[];
                    gate: {
                        threshold: number;
                        cooldown_seconds: number;
                        event_field: string | null;
                    } | null;
                    /** @description Null if it never gives up */
                    max_retries: number | null;
                    runs: {
                        queued: number;
                        running: number;
                        dead_letter: number;
                    };
                }[];
                /** @description With ome.toml */
                problems: string[];
            };
        };
        /** @description List runs, newest first */
        listRuns: {
            input: {
                strategy?: string;
                /** @enum {string} */
                status?: "queued" | "running" | "success" | "dead_letter" | "cancelled";
                user_id?: string | null;
                agent_id?: string | null;
                session_id?: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                page?: number;
                page_size?: number;
            };
            output: {
                total: number;
                page: number;
                page_size: number;
                items: {
                    run_id: string;
                    strategy: string;
                    /** @enum {string} */
                    status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
                    attempts: number;
                    /** @description Why it gave up, or why it is waiting */
                    error: string | null;
                    owner_id: string | null;
                    session_id: string | null;
                    created_at: string;
                    started_at: string | null;
                    finished_at: string | null;
                    next_attempt_at: string | null;
                    model_calls: number;
                    duration_ms: number | null;
                    input_tokens: number;
                    output_tokens: number;
                }[];
            };
        };
        /** @description Read a run, with its steps */
        getRun: {
            input: {
                run_id: string;
            };
            output: {
                run_id: string;
                strategy: string;
                /** @enum {string} */
                status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
                attempts: number;
                /** @description Why it gave up, or why it is waiting */
                error: string | null;
                owner_id: string | null;
                session_id: string | null;
                created_at: string;
                started_at: string | null;
                finished_at: string | null;
                next_attempt_at: string | null;
                model_calls: number;
                duration_ms: number | null;
                input_tokens: number;
                output_tokens: number;
                /** @description The errors of its last ten failed attempts */
                failures: string[];
                steps: {
                    name: string;
                    finished_at: string;
                    duration_ms: number | null;
                    input_tokens: number;
                    output_tokens: number;
                }[];
                /** @description Its steps that are waiting for a time or an event */
                waits: {
                    name: string;
                    event: string | null;
                    until: string | null;
                }[];
            };
        };
        /** @description Give a dead letter fresh retries. It goes on from its saved steps */
        retryRun: {
            input: {
                run_id: string;
            };
            output: {
                run_id: string;
                strategy: string;
                /** @enum {string} */
                status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
                attempts: number;
                /** @description Why it gave up, or why it is waiting */
                error: string | null;
                owner_id: string | null;
                session_id: string | null;
                created_at: string;
                started_at: string | null;
                finished_at: string | null;
                next_attempt_at: string | null;
                model_calls: number;
                duration_ms: number | null;
                input_tokens: number;
                output_tokens: number;
                /** @description The errors of its last ten failed attempts */
                failures: string[];
                steps: {
                    name: string;
                    finished_at: string;
                    duration_ms: number | null;
                    input_tokens: number;
                    output_tokens: number;
                }[];
                /** @description Its steps that are waiting for a time or an event */
                waits: {
                    name: string;
                    event: string | null;
                    until: string | null;
                }[];
            };
        };
        /** @description Stop an unfinished run, or dismiss a dead letter. Its finished steps stay done */
        cancelRun: {
            input: {
                run_id: string;
            };
            output: {
                run_id: string;
                strategy: string;
                /** @enum {string} */
                status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
                attempts: number;
                /** @description Why it gave up, or why it is waiting */
                error: string | null;
                owner_id: string | null;
                session_id: string | null;
                created_at: string;
                started_at: string | null;
                finished_at: string | null;
                next_attempt_at: string | null;
                model_calls: number;
                duration_ms: number | null;
                input_tokens: number;
                output_tokens: number;
                /** @description The errors of its last ten failed attempts */
                failures: string[];
                steps: {
                    name: string;
                    finished_at: string;
                    duration_ms: number | null;
                    input_tokens: number;
                    output_tokens: number;
                }[];
                /** @description Its steps that are waiting for a time or an event */
                waits: {
                    name: string;
                    event: string | null;
                    until: string | null;
                }[];
            };
        };
        /** @description Count this node's requests, runs and model tokens in each recent minute */
        traffic: {
            input: {
                minutes?: number;
            };
            output: {
                /** @description Oldest first. The last is still under way */
                minutes: {
                    starts_at: string;
                    requests: number;
                    adds: number;
                    /** @description Recalls included */
                    searches: number;
                    /** @description Answers of 500 and above */
                    errors: number;
                    mean_request_ms: number | null;
                    /** @description Runs that succeeded */
                    runs: number;
                    failed_attempts: number;
                    /** @description To chat models, as are the tokens */
                    model_calls: number;
                    input_tokens: number;
                    output_tokens: number;
                }[];
            };
        };
        /** @description Get URLs to upload files to */
        signObjects: {
            input: {
                objectList: {
                    fileId: string;
                    fileName: string;
                    /** @enum {string} */
                    fileType: "image" | "file" | "video";
                }[];
            };
            output: {
                /** @description 0 on success. The HTTP status is 200 either way */
                status: number;
                error: string;
                request_id: string;
                result: {
                    data: {
                        objectList: {
                            fileId: string;
                            fileName: string;
                            /** @enum {string} */
                            fileType: "image" | "file" | "video";
                            /** @description The `uri` of a content item */
                            objectKey: string;
                            objectSignedInfo: {
                                url: string;
                                fields: {
                                    [key: string]: string;
                                };
                                maxSize: number;
                            };
                        }[];
                    } | null;
                };
            };
        };
        /** @description Add a document to the scope's knowledge */
        uploadDocument: {
            input: {
                /** Format: binary */
                file: Blob;
                title: string;
                source_type?: string;
                category_id?: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
                /** @description Of your choosing, so that a DELETE can call the upload off at any stage */
                doc_id?: string;
            };
            output: {
                doc_id: string;
                category_id: string;
                topic_count: number;
                source_name: string | null;
                /** @description The pages or parts of a file that could not be read, if any */
                left_out?: string[];
                md_path: string;
                original_file_path: string | null;
            };
        };
        /** @description Replace a document. On failure the old version stays */
        replaceDocument: {
            input: {
                doc_id: string;
                /** Format: binary */
                file: Blob;
                title: string;
                source_type?: string;
                category_id?: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                doc_id: string;
                category_id: string;
                topic_count: number;
                source_name: string | null;
                /** @description The pages or parts of a file that could not be read, if any */
                left_out?: string[];
                md_path: string;
                original_file_path: string | null;
            };
        };
        /** @description Change a document's title or category */
        patchDocument: {
            input: {
                doc_id: string;
                title?: string | null;
                category_id?: string | null;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                doc_id: string;
                updated_fields: string[];
                updated_at: string;
            };
        };
        /** @description Delete a document */
        deleteDocument: {
            input: {
                doc_id: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                doc_id: string;
                deleted_topics: number;
            };
        };
        /** @description List the scope's documents */
        listDocuments: {
            input: {
                category_id?: string;
                page?: number;
                page_size?: number;
                /**
                 * @default created_at
                 * @enum {string}
                 */
                sort_by?: "created_at" | "updated_at" | "title";
                /**
                 * @default desc
                 * @enum {string}
                 */
                sort_order?: "desc" | "asc";
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                documents: {
                    doc_id: string;
                    category_id: string;
                    title: string;
                    created_at: string;
                    updated_at: string;
                    topic_count: number;
                }[];
                total: number;
                page: number;
                page_size: number;
            };
        };
        /** @description Read a document's summary and outline */
        getDocument: {
            input: {
                doc_id: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                doc_id: string;
                category_id: string;
                title: string;
                created_at: string;
                updated_at: string;
                summary: string;
                source_name: string | null;
                /** @description The pages or parts of a file that could not be read, if any */
                left_out?: string[];
                source_type: string | null;
                original_file_path: string | null;
                topics: {
                    topic_id: string;
                    topic_name: string;
                    topic_path: string;
                    depth: number;
                    summary: string;
                }[];
            };
        };
        /** @description Read a document's topics in order, a page at a time */
        listTopics: {
            input: {
                doc_id: string;
                page?: number;
                page_size?: number;
                /** @description A topic's id: the page that has it, in place of `page` */
                around?: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                document: {
                    title: string;
                    summary: string;
                    /** @description The pages or parts of a file that could not be read, if any */
                    left_out?: string[];
                };
                topics: {
                    topic_id: string;
                    topic_name: string;
                    topic_path: string;
                    depth: number;
                    summary: string;
                    content: string;
                }[];
                total: number;
                page: number;
                page_size: number;
            };
        };
        /** @description Read a topic */
        getTopic: {
            input: {
                topic_id: string;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                topic_id: string;
                topic_name: string;
                topic_path: string;
                depth: number;
                summary: string;
                doc_id: string;
                category_id: string;
                content: string;
                content_labels: string[];
                parent_topic_id: string | null;
                children_topic_ids: string[];
                created_at: string;
                updated_at: string;
            };
        };
        /** @description List the scope's taxonomy */
        listCategories: {
            input: {
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                categories: {
                    category_id: string;
                    description: string;
                    document_count: number;
                }[];
            };
        };
        /** @description Search the scope's documents */
        searchKnowledge: {
            input: {
                query: string;
                /**
                 * @default hybrid
                 * @enum {string}
                 */
                method?: "hybrid" | "keyword" | "vector";
                top_k?: number;
                score_threshold?: number | null;
                include_content?: boolean;
                /** @default default */
                app_id?: string;
                /** @default default */
                project_id?: string;
            };
            output: {
                hits: {
                    topic_id: string;
                    topic_name: string;
                    topic_path: string;
                    depth: number;
                    summary: string;
                    category_id: string;
                    content: string | null;
                    /** @description The part of `content` that matched, in UTF-16 units. Null if its name or summary did */
                    passage: {
                        start: number;
                        end: number;
                    } | null;
                    score: number;
                    retrieval_method: string;
                    source: string | null;
                    document: {
                        doc_id: string;
                        title: string;
                        summary: string;
                    };
                }[];
                total: number;
                took_ms: number;
                notices: string[];
            };
        };
        /** @description Create a knowledge base */
        createBase: {
            input: {
                name: string;
                description?: string | null;
                owner_id?: string | null;
                /** @description What `owner_id` names. By default what the key is limited to, or else a user, unless only an agent has that id */
                owner_type?: ("user" | "agent") | null;
            };
            output: {
                id: string;
                name: string;
                description: string;
                owner_id: string | null;
                owner_type: ("user" | "agent") | null;
                document_count: number;
                created_at: string;
                updated_at: string;
            };
        };
        /** @description List knowledge bases, newest first */
        listBases: {
            input: {
                owner_id?: string;
                page?: number;
                page_size?: number;
            };
            output: {
                knowledge_bases: {
                    id: string;
                    name: string;
                    description: string;
                    owner_id: string | null;
                    owner_type: ("user" | "agent") | null;
                    document_count: number;
                    created_at: string;
                    updated_at: string;
                }[];
                total: number;
            };
        };
        /** @description Read a knowledge base */
        getBase: {
            input: {
                kb_id: string;
            };
            output: {
                id: string;
                name: string;
                description: string;
                owner_id: string | null;
                owner_type: ("user" | "agent") | null;
                document_count: number;
                created_at: string;
                updated_at: string;
            };
        };
        /** @description Change a knowledge base's name or description */
        patchBase: {
            input: {
                kb_id: string;
                name?: string | null;
                description?: string | null;
                /** @description What `owner_id` names. By default what the key is limited to, or else a user, unless only an agent has that id */
                owner_type?: ("user" | "agent") | null;
            };
            output: {
                id: string;
                name: string;
                description: string;
                owner_id: string | null;
                owner_type: ("user" | "agent") | null;
                document_count: number;
                created_at: string;
                updated_at: string;
            };
        };
        /** @description Delete a knowledge base with all that it holds */
        deleteBase: {
            input: {
                kb_id: string;
            };
            output: {
                id: string;
                deleted: boolean;
            };
        };
        /** @description Add a category to a knowledge base */
        createBaseCategory: {
            input: {
                kb_id: string;
                name: string;
                /** @description Guides the classifier */
                description?: string | null;
            };
            output: {
                id: string;
                name: string;
                description: string;
                document_count: number;
                /** @constant */
                scope: "kb";
                /** @constant */
                editable: true;
            };
        };
        /** @description List a knowledge base's categories */
        listBaseCategories: {
            input: {
                kb_id: string;
            };
            output: {
                categories: {
                    id: string;
                    name: string;
                    description: string;
                    document_count: number;
                    /** @constant */
                    scope: "kb";
                    /** @constant */
                    editable: true;
                }[];
            };
        };
        /** @description Change a category's name or description. No document is classified again */
        patchBaseCategory: {
            input: {
                kb_id: string;
                category_id: string;
                name?: string | null;
                /** @description Guides the classifier */
                description?: string | null;
            };
            output: {
                id: string;
                name: string;
                description: string;
                document_count: number;
                /** @constant */
                scope: "kb";
                /** @constant */
                editable: true;
            };
        };
        /** @description Delete a category. Its documents stay, with none */
        deleteBaseCategory: {
            input: {
                kb_id: string;
                category_id: string;
            };
            output: {
                id: string;
                deleted: boolean;
            };
        };
        /** @description Queue a document for a knowledge base */
        addBaseDocument: {
            input: {
                kb_id: string;
                title: string;
                content: {
                    /** @description text, image, audio, doc, pdf, html, email */
                    type: string;
                    text?: string | null;
                    /** @description http(s)://, file://, or the key of an upload */
                    uri?: string | null;
                    base64?: string | null;
                    ext?: string | null;
                    name?: string | null;
                    /** @description Context for the model that reads a picture or audio */
                    extras?: {
                        [key: string]: unknown;
                    } | null;
                    source?: string | null;
                    source_info?: {
                        [key: string]: unknown;
                    } | null;
                };
                category_id?: string | null;
            };
            output: {
                /** @constant */
                status: "queued";
                task_id: string;
                id: string;
            };
        };
        /** @description Queue a new version of a document. On failure the old one stays */
        replaceBaseDocument: {
            input: {
                kb_id: string;
                title: string;
                content: {
                    /** @description text, image, audio, doc, pdf, html, email */
                    type: string;
                    text?: string | null;
                    /** @description http(s)://, file://, or the key of an upload */
                    uri?: string | null;
                    base64?: string | null;
                    ext?: string | null;
                    name?: string | null;
                    /** @description Context for the model that reads a picture or audio */
                    extras?: {
                        [key: string]: unknown;
                    } | null;
                    source?: string | null;
                    source_info?: {
                        [key: string]: unknown;
                    } | null;
                };
                category_id?: string | null;
                doc_id: string;
            };
            output: {
                /** @constant */
                status: "queued";
                task_id: string;
                id: string;
            };
        };
        /** @description List a knowledge base's documents, newest first */
        listBaseDocuments: {
            input: {
                kb_id: string;
                category_id?: string;
                page?: number;
                page_size?: number;
            };
            output: {
                documents: {
                    id: string;
                    kb_id: string;
                    title: string;
                    tags: {
                        id: string;
                        name: null;
                    }[];
                    category_id: string;
                    category_name: string | null;
                    summary: string;
                    source_name: string | null;
                    /** @description The pages or parts of a file that could not be read, if any */
                    left_out?: string[];
                    source_type: string | null;
                    topic_count: number;
                    created_at: string;
                    updated_at: string;
                }[];
                total: number;
            };
        };
        /** @description Read a document in a knowledge base */
        getBaseDocument: {
            input: {
                kb_id: string;
                doc_id: string;
            };
            output: {
                id: string;
                kb_id: string;
                title: string;
                tags: {
                    id: string;
                    name: null;
                }[];
                category_id: string;
                category_name: string | null;
                summary: string;
                source_name: string | null;
                /** @description The pages or parts of a file that could not be read, if any */
                left_out?: string[];
                source_type: string | null;
                topic_count: number;
                created_at: string;
                updated_at: string;
            };
        };
        /** @description Change the title or category of a document in a knowledge base */
        patchBaseDocument: {
            input: {
                kb_id: string;
                doc_id: string;
                title?: string | null;
                /** @description Empty for none */
                category_id?: string | null;
            };
            output: {
                id: string;
                updated_fields: string[];
                updated_at: string;
            };
        };
        /** @description Delete a document from a knowledge base */
        deleteBaseDocument: {
            input: {
                kb_id: string;
                doc_id: string;
            };
            output: {
                id: string;
                deleted: boolean;
                deleted_topics: number;
            };
        };
        /** @description List a document's topics, depth first from its root */
        listBaseTopics: {
            input: {
                kb_id: string;
                doc_id: string;
                /**
                 * @description `content` adds the bodies
                 * @default []
                 */
                include?: string[];
                page?: number;
                /** @description Without it, all are on one page */
                page_size?: number;
                /** @description A topic's id: the page that has it, in place of `page` */
                around?: string;
            };
            output: {
                topics: {
                    id: string;
                    doc_id: string;
                    kb_id: string;
                    name: string;
                    /** @enum {string} */
                    type: "root" | "section";
                    tag_ids: string[];
                    version: number;
                    depth: number;
                    seq: number;
                    parent_id: string | null;
                    summary: string;
                    content: string | null;
                    created_at: string;
                    updated_at: string;
                }[];
                total: number;
                page: number;
                page_size: number;
            };
        };
        /** @description Read a topic in a knowledge base */
        getBaseTopic: {
            input: {
                kb_id: string;
                doc_id: string;
                topic_id: string;
            };
            output: {
                id: string;
                doc_id: string;
                kb_id: string;
                name: string;
                /** @enum {string} */
                type: "root" | "section";
                tag_ids: string[];
                version: number;
                depth: number;
                seq: number;
                parent_id: string | null;
                summary: string;
                content: string | null;
                created_at: string;
                updated_at: string;
                category_id: string;
                category_name: string | null;
                labels: string[];
                children_ids: string[];
                metadata: {
                    path: string;
                };
            };
        };
        /** @description Set a topic's tags */
        replaceTopicTags: {
            input: {
                kb_id: string;
                doc_id: string;
                topic_id: string;
                tag_ids: string[];
                /** @description The topic's, as last read */
                version: number;
            };
            output: {
                topic_id: string;
                requested: number;
                tag_ids: string[];
                version: number;
                truncated: boolean;
                /** @constant */
                limit: 50;
                dropped_count: number;
            };
        };
        /** @description List the topics that have all of these tags */
        listTaggedTopics: {
            input: {
                kb_id: string;
                tag_ids: string[];
                page?: number;
                page_size?: number;
            };
            output: {
                topics: {
                    id: string;
                    doc_id: string;
                    kb_id: string;
                    name: string;
                    /** @enum {string} */
                    type: "root" | "section";
                    tag_ids: string[];
                    version: number;
                    depth: number;
                    seq: number;
                    parent_id: string | null;
                    summary: string;
                    content: string | null;
                    created_at: string;
                    updated_at: string;
                }[];
                total: number;
            };
        };
        /** @description Count the documents that have each of these tags */
        countTags: {
            input: {
                kb_id: string;
                tag_ids: string[];
            };
            output: {
                items: {
                    id: string;
                    document_count: number;
                }[];
                total: number;
            };
        };
        /** @description Search a knowledge base, or list its topics by tag */
        searchBase: {
            input: {
                kb_id: string;
                query?: string | null;
                /**
                 * @default hybrid
                 * @enum {string}
                 */
                method?: "hybrid" | "keyword" | "vector";
                top_k?: number;
                score_threshold?: number | null;
                page?: number;
                /** @description `content` adds the bodies */
                include?: string[] | null;
                boost_tag_ids?: string[] | null;
                filters?: {
                    /** @description Favoured, not required */
                    category_id?: string | null;
                    /** @description All are required */
                    tag_ids?: string[] | null;
                } | null;
            };
            output: {
                hits: {
                    /** @constant */
                    object: "topic";
                    id: string;
                    doc_id: string;
                    kb_id: string;
                    name: string;
                    score: number;
                    retrieval_method: string;
                    tags: {
                        id: string;
                    }[];
                    depth: number;
                    summary: string;
                    content: string | null;
                    /** @description The part of `content` that matched, in UTF-16 units. Null if its name or summary did */
                    passage: {
                        start: number;
                        end: number;
                    } | null;
                    category_id: string;
                    category_name: string | null;
                    source: string | null;
                    document: {
                        doc_id: string;
                        title: string;
                        summary: string;
                    };
                    updated_at: string;
                }[];
                total: number;
                took_ms: number;
                notices: string[];
            };
        };
        /** @description Name the caller's key, and say what it reaches */
        whoami: {
            input: Record<string, never>;
            output: {
                /** @description Null on a server without keys */
                key: {
                    id: string;
                    name: string;
                    requests_per_minute: number | null;
                } | null;
                /** @enum {string} */
                access: "public" | "read" | "write" | "admin";
                /** @description Null unless the key is limited to one */
                app_id: string | null;
                /** @description Null unless the key is limited to one */
                project_id: string | null;
                /** @description Null unless the key is limited to one */
                user_id: string | null;
                /** @description Null unless the key is limited to one */
                agent_id: string | null;
                /** @description That of the times in answers */
                timezone: string;
            };
        };
        /** @description Say what works and what is waiting, as far as the caller's key reaches */
        ownHealth: {
            input: Record<string, never>;
            output: {
                healthy: boolean;
                reasons: string[];
                queued: number;
                running: number;
                dead_letters: number;
            };
        };
        /** @description Say what works and what is waiting */
        health: {
            input: Record<string, never>;
            output: {
                /** @constant */
                status: "ok";
                version: string;
                capabilities: {
                    [key: string]: boolean;
                };
                disabled_features: string[];
                storage: {
                    healthy: boolean;
                    reasons: string[];
                };
                index: {
                    healthy: boolean;
                    reasons: string[];
                    pending_vectors: number;
                };
                llm: {
                    healthy: boolean;
                    reasons: string[];
                    /**
                     * @description What new episodes are at present
                     * @enum {string}
                     */
                    episodes: "narrative" | "verbatim";
                    /** @description Verbatim episodes that will be rewritten unaided */
                    awaiting_upgrade: number;
                };
                proxy: {
                    healthy: boolean;
                    reasons: string[];
                };
                cascade: {
                    healthy: boolean;
                    reasons: string[];
                    pending: number;
                    /** @description Files that a person has to mend */
                    failed_permanent: number;
                    /** @description Owners whose files could not be checked this time */
                    failed_retryable: number;
                    drain_consecutive_failures: number;
                    unrecoverable_total: number;
                    optimize_failure_streak: number;
                    prune_stale_seconds: number;
                    /** @description Records of each kind, as of the last scan */
                    index_rows: {
                        [key: string]: number;
                    };
                    index_emptied: boolean;
                };
                ome: {
                    healthy: boolean;
                    reasons: string[];
                    queued: number;
                    running: number;
                    dead_letters: number;
                    paused_strategies: string[];
                };
                memorize_queue: {
                    healthy: boolean;
                    reasons: string[];
                    loop_alive: boolean;
                    accepting: boolean;
                    pending: number;
                    oldest_pending_age_s: number | null;
                    failed: number;
                    loop_restarts: number;
                    last_loop_error_at: string | null;
                };
            };
        };
        /** @description Tell a load balancer whether this node can serve: 503 while it cannot store memory */
        ready: {
            input: Record<string, never>;
            output: {
                /** @constant */
                status: "ready";
            };
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;

export declare const ROUTES: Record<keyof Api, string>;
export interface Api {
    /** Add messages to a session */
    add: {
        input: {
            /** Makes the session this user's own */
            user_id?: string | null;
            /** Required without user_id */
            session_id?: string | null;
            app_id?: string;
            project_id?: string;
            /** The sender of assistant messages that name none */
            agent_id?: string | null;
            /** Without user_id, at most 500 */
            messages: Array<{
                /** System and developer turns are not remembered */
                role?: "user" | "assistant" | "tool" | "function" | "system" | "developer";
                /** Text, or a list of EverOS's items or of OpenAI's, Anthropic's or the Vercel AI SDK's parts */
                content?: string | Array<{
                    type: string;
                    [other: string]: any;
                }> | null;
                /** In place of content, as in the Vercel AI SDK's UI messages */
                parts?: Array<{
                    type: string;
                    [other: string]: any;
                }>;
                /** In place of role, for an item of OpenAI's Responses API */
                type?: string | null;
                /** Unique in the session. A resend with it is stored once */
                message_id?: string | null;
                /** Becomes its message_id, unless another message has that */
                id?: string | number | null;
                /** Required without user_id */
                sender_id?: string | null;
                sender_name?: string | null;
                /** In place of sender_name */
                name?: string | null;
                /** ISO 8601, or epoch milliseconds; below 10^11, seconds. Required without user_id */
                timestamp?: number | string | null;
                tool_calls?: Array<{
                    id: string;
                    type?: string;
                    function: {
                        name: string;
                        arguments: string;
                    };
                } | {
                    id: string;
                    type: "custom";
                    custom: {
                        name: string;
                        input: string;
                    };
                }> | null;
                tool_call_id?: string | null;
                /** As on the request, whose keys these override */
                metadata?: unknown;
                expires_at?: number | string | null;
                [other: string]: any;
            }>;
            /** A flat object, returned with the memory and filtered on as `metadata.<key>` */
            metadata?: Record<string, string | number | boolean | null> | null;
            /** From then on the messages are not served, and are erased */
            expires_at?: number | string | null;
            defer_extraction?: boolean;
            async_mode?: boolean;
            /** For a deliberate import: also stores messages that were lately erased */
            restore?: boolean;
        };
        output: {
            message_count: number;
            status: "accumulated" | "extracted";
            /** With `extracted`: an episode is the dated transcript, since no chat model has narrated it */
            verbatim?: boolean;
            /** The fields and parts that were not kept, if any */
            ignored?: Array<string>;
            /** The pages or parts of a file that could not be read, if any */
            left_out?: Array<string>;
        } | {
            status: "queued";
            message_count: number;
            /** The session's unfinished tasks, this one included */
            pending: number;
            /** The fields and parts that were not kept, if any */
            ignored?: Array<string>;
            /** The pages or parts of a file that could not be read, if any */
            left_out?: Array<string>;
        };
    };
    /** Turn a session's buffered messages into memory now */
    flush: {
        input: {
            /** Makes the session this user's own */
            user_id?: string | null;
            /** Required without user_id */
            session_id?: string | null;
            app_id?: string;
            project_id?: string;
            /** Prompt templates for this call, by slot */
            prompts?: Record<string, string>;
        };
        output: {
            status: "extracted" | "no_extraction";
            /** With `extracted`: an episode is the dated transcript, since no chat model has narrated it */
            verbatim?: boolean;
        } | {
            status: "queued";
            message_count: number;
            /** The session's unfinished tasks, this one included */
            pending: number;
        };
    };
    /** List an owner's memories of one kind */
    get: {
        input: {
            user_id?: string | null;
            agent_id?: string | null;
            app_id?: string;
            project_id?: string;
            memory_type: "episode" | "profile" | "agent_case" | "agent_skill";
            page?: number;
            page_size?: number;
            sort_by?: "timestamp" | "updated_at";
            sort_order?: "desc" | "asc";
            /** A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key>; for episodes, also tag */
            filters?: Record<string, unknown> | null;
            /** Accepted and ignored */
            with_readable_episode?: boolean | null;
        };
        output: {
            episodes: Array<{
                id: string;
                app_id: string;
                project_id: string;
                user_id: string;
                session_id: string | null;
                timestamp: string;
                sender_ids: Array<string>;
                summary: string;
                subject: string;
                episode: string;
                type: "Conversation";
                parent_id: string | null;
                parent_type: string;
                /** The text is the dated transcript: no chat model has narrated it */
                verbatim: boolean;
                tags: Array<string>;
                /** That of its messages; a later one's keys win */
                metadata: Record<string, string | number | boolean> | null;
                edited_at: string | null;
                /** After an edit: whether its facts have followed */
                reflect_state: "pending" | "done" | null;
                /** For `update` */
                version: string;
                atomic_facts: Array<{
                    id: string;
                    content: string;
                    superseded_by: string | null;
                }>;
            }>;
            profiles: Array<{
                id: string;
                app_id: string;
                project_id: string;
                created_at: string;
                updated_at: string;
                user_id: string;
                /** For `edit` */
                version: number;
                profile_data: {
                    summary: string;
                    explicit_info: Array<Record<string, unknown>>;
                    implicit_traits: Array<Record<string, unknown>>;
                    profile_timestamp_ms: number;
                };
            }>;
            agent_cases: Array<{
                id: string;
                app_id: string;
                project_id: string;
                /** As a skill's source_case_ids names it */
                entry_id: string;
                agent_id: string;
                session_id: string | null;
                task_intent: string;
                approach: string;
                quality_score: number;
                key_insight: string | null;
                timestamp: string;
            }>;
            agent_skills: Array<{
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
                source_case_ids: Array<string>;
            }>;
            total_count: number;
            count: number;
        };
    };
    /** Search a user's episodes, or an agent's cases and skills */
    search: {
        input: {
            user_id?: string | null;
            agent_id?: string | null;
            app_id?: string;
            project_id?: string;
            query: string;
            method?: "keyword" | "vector" | "hybrid" | "agentic" | "llm_multiround";
            top_k?: number;
            radius?: number | null;
            min_score?: number | null;
            include_profile?: boolean;
            enable_llm_rerank?: boolean;
            /** Show each signal's share in each score */
            explain?: boolean;
            /** A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key> */
            filters?: Record<string, unknown> | null;
            /** Accepted and ignored */
            with_readable_episode?: boolean | null;
        };
        output: {
            episodes: Array<{
                id: string;
                app_id: string;
                project_id: string;
                user_id: string;
                session_id: string | null;
                timestamp: string;
                sender_ids: Array<string>;
                summary: string;
                subject: string;
                episode: string;
                type: "Conversation";
                parent_id: string | null;
                parent_type: string;
                /** The text is the dated transcript: no chat model has narrated it */
                verbatim: boolean;
                tags: Array<string>;
                /** That of its messages; a later one's keys win */
                metadata: Record<string, string | number | boolean> | null;
                edited_at: string | null;
                /** After an edit: whether its facts have followed */
                reflect_state: "pending" | "done" | null;
                score: number;
                /** Each signal's share, greatest first */
                explain?: Record<string, number>;
                /** Its messages are still buffered */
                provisional: boolean;
                /** The start of the passage that matched best */
                excerpt: string;
                atomic_facts: Array<{
                    id: string;
                    content: string;
                    superseded_by: string | null;
                    score: number;
                    /** Each signal's share, greatest first */
                    explain?: Record<string, number>;
                }>;
            }>;
            profiles: Array<{
                id: string;
                app_id: string;
                project_id: string;
                created_at: string;
                updated_at: string;
                user_id: string;
                /** For `edit` */
                version: number;
                profile_data: {
                    summary: string;
                    explicit_info: Array<Record<string, unknown>>;
                    implicit_traits: Array<Record<string, unknown>>;
                    profile_timestamp_ms: number;
                };
                score: null;
            }>;
            agent_cases: Array<{
                id: string;
                app_id: string;
                project_id: string;
                /** As a skill's source_case_ids names it */
                entry_id: string;
                agent_id: string;
                session_id: string | null;
                task_intent: string;
                approach: string;
                quality_score: number;
                key_insight: string | null;
                timestamp: string;
                score: number;
                /** Each signal's share, greatest first */
                explain?: Record<string, number>;
            }>;
            agent_skills: Array<{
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
                source_case_ids: Array<string>;
                score: number;
                /** Each signal's share, greatest first */
                explain?: Record<string, number>;
            }>;
            unprocessed_messages: Array<{
                id: string;
                app_id: string;
                project_id: string;
                session_id: string;
                sender_id: string;
                sender_name: string | null;
                role: "user" | "assistant" | "tool";
                content: string | Array<Record<string, unknown>>;
                timestamp: string;
                tool_calls: Array<unknown> | null;
                tool_call_id: string | null;
                metadata: Record<string, string | number | boolean> | null;
            }>;
            /** How the answer falls short of what was asked */
            notices: Array<string>;
        };
    };
    /** Get context that is ready for a prompt */
    recall: {
        input: {
            user_id?: string | null;
            agent_id?: string | null;
            app_id?: string;
            project_id?: string;
            query: string;
            /** A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key> */
            filters?: Record<string, unknown> | null;
            max_tokens?: number;
            top_k?: number | null;
            min_score?: number | null;
            /** Texts that the prompt already has: messages that say just that are left out */
            in_prompt?: Array<string> | null;
            /** Knowledge bases to draw on as well */
            knowledge_base_ids?: Array<string> | null;
            /** All but knowledge by default */
            kinds?: Array<"message" | "fact" | "episode" | "profile" | "foresight" | "agent_case" | "agent_skill" | "knowledge"> | null;
            /** Show each signal's share in each score */
            explain?: boolean;
            /** Epoch milliseconds or ISO 8601: what held then */
            as_of?: number | string | null;
        };
        output: {
            context: string;
            tokens: number;
            items: Array<{
                kind: "message" | "fact" | "episode" | "profile" | "foresight" | "agent_case" | "agent_skill" | "knowledge";
                id: string;
                text: string;
                score: number | null;
                timestamp: string | null;
                session_id: string | null;
                sender_id: string | null;
                episode_id: string | null;
                message_ids: Array<string> | null;
                superseded_by: string | null;
                metadata: Record<string, string | number | boolean> | null;
                /** Each signal's share, greatest first */
                explain?: Record<string, number>;
            }>;
            notices: Array<string>;
        };
    };
    /** Estimate, then start, the model's work on episodes that have not had it */
    reextract: {
        input: {
            app_id?: string;
            project_id?: string;
            /** Every user of the scope by default */
            user_id?: string | null;
            session_id?: string | null;
            /** Without it, nothing is started and nothing is spent */
            confirm?: boolean;
            /** Prompt templates for this call, by slot */
            prompts?: Record<string, string>;
        };
        output: {
            status: "estimated" | "queued";
            episodes: number;
            /** For narratives, facts and profiles; agents' tasks add up to three each */
            model_calls: number;
            input_tokens: number;
            output_tokens: number;
        };
    };
    /** List the users and agents who have memory, by scope and id */
    listOwners: {
        input: {
            /** Part of a name, an id or a scope, in any letter case */
            search?: string;
            /** By itself, all of the app's projects */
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
            items: Array<{
                app_id: string;
                project_id: string;
                /** user or agent */
                track: string;
                id: string;
                /** The sender_name of their latest messages */
                name: string | null;
                /** Changes whenever their memory does */
                version: number;
                /** A user's episodes, or an agent's cases */
                memories: number;
                open_cells: number;
                markdown_bytes: number;
            }>;
        };
    };
    /** List the scopes that have memory or knowledge */
    listScopes: {
        input: Record<string, never>;
        output: {
            /** The first 1000 */
            scopes: Array<{
                app_id: string;
                project_id: string;
            }>;
        };
    };
    /** List a user's conversations that are not episodes yet, latest first */
    listOpen: {
        input: {
            user_id: string;
            app_id?: string;
            project_id?: string;
            page?: number;
            page_size?: number;
        };
        output: {
            conversations: Array<{
                /** That of its provisional episode */
                id: string;
                session_id: string;
                /** Other users are in it */
                shared: boolean;
                message_count: number;
                /** The last 10. `provenance` gives all */
                messages: Array<{
                    id: string;
                    app_id: string;
                    project_id: string;
                    session_id: string;
                    sender_id: string;
                    sender_name: string | null;
                    role: "user" | "assistant" | "tool";
                    content: string | Array<Record<string, unknown>>;
                    timestamp: string;
                    tool_calls: Array<unknown> | null;
                    tool_call_id: string | null;
                    metadata: Record<string, string | number | boolean> | null;
                }>;
            }>;
            total_count: number;
            count: number;
        };
    };
    /** List a user's facts, newest first */
    listFacts: {
        input: {
            user_id: string;
            app_id?: string;
            project_id?: string;
            include_superseded?: boolean;
            page?: number;
            page_size?: number;
            /** A tree of AND, OR and the fields session_id, parent_type, parent_id, timestamp, sender_id and metadata.<key> */
            filters?: Record<string, unknown> | null;
        };
        output: {
            facts: Array<{
                id: string;
                content: string;
                superseded_by: string | null;
                timestamp: string;
                /** When it became true, if that was before it was said */
                valid_from: string | null;
                session_id: string | null;
                episode_id: string;
                message_ids: Array<string>;
                /** For `update` */
                version: string;
            }>;
            total_count: number;
            count: number;
        };
    };
    /** Show the messages that a memory came from, and what has happened to it */
    provenance: {
        input: {
            memory_type: "episode" | "atomic_fact" | "profile" | "agent_case" | "agent_skill";
            /** A long id, or a 24-hex alias */
            memory_id: string;
            /** Narrows a profile to one item */
            item_id?: string | null;
            app_id?: string | null;
            project_id?: string | null;
        };
        output: {
            /** The memory as it reads now */
            text: string;
            /** Of an episode or a fact, for `update` */
            version: string | null;
            /** All of it, if it is an episode */
            episode: {
                id: string;
                app_id: string;
                project_id: string;
                user_id: string;
                session_id: string | null;
                timestamp: string;
                sender_ids: Array<string>;
                summary: string;
                subject: string;
                episode: string;
                type: "Conversation";
                parent_id: string | null;
                parent_type: string;
                /** The text is the dated transcript: no chat model has narrated it */
                verbatim: boolean;
                tags: Array<string>;
                /** That of its messages; a later one's keys win */
                metadata: Record<string, string | number | boolean> | null;
                edited_at: string | null;
                /** After an edit: whether its facts have followed */
                reflect_state: "pending" | "done" | null;
                /** For `update` */
                version: string;
                atomic_facts: Array<{
                    id: string;
                    content: string;
                    superseded_by: string | null;
                }>;
            } | null;
            messages: Array<{
                id: string;
                app_id: string;
                project_id: string;
                session_id: string;
                sender_id: string;
                sender_name: string | null;
                role: "user" | "assistant" | "tool";
                content: string | Array<Record<string, unknown>>;
                timestamp: string;
                tool_calls: Array<unknown> | null;
                tool_call_id: string | null;
                metadata: Record<string, string | number | boolean> | null;
            }>;
            /** The ids of the episodes or cases that it was made from */
            derived_from: Array<string>;
            history: Array<{
                event: "edited" | "fact_deleted" | "message_deleted" | "merged_into" | "supersedes" | "superseded_by" | "rated";
                /** Null where the files do not say */
                at: string | null;
                /** The other memory */
                memory_id?: string | null;
                /** The other fact's text */
                content?: string | null;
                item_id?: string | null;
                fields?: Array<string> | null;
                rating?: string | null;
                reason?: string | null;
                note?: string | null;
                suggestion?: string | null;
            }>;
        };
    };
    /** Add, change and delete the items of a user's profile */
    edit: {
        input: {
            app_id?: string;
            project_id?: string;
            user_id: string;
            memory_type?: "profile" | null;
            operations: Array<{
                action: "add" | "update" | "delete";
                type: "explicit_info" | "implicit_traits";
                item_id?: string | null;
                /** Other keys are kept. A null never overwrites */
                data?: {
                    category?: string | null;
                    trait?: string | null;
                    description?: string | null;
                    [other: string]: any;
                } | null;
                reason?: string | null;
            }>;
            /** The profile's, as last read. If it has changed since, the answer is 409 */
            version?: number | null;
        };
        output: {
            user_id: string;
            version: number;
            applied: number;
            results: Array<{
                op_index: number;
                action: "add" | "update" | "delete";
                type: "explicit_info" | "implicit_traits";
                status: "applied" | "rejected";
                item_id: string | null;
                new_item_id: string | null;
                error: string | null;
            }>;
            profile: {
                summary: string;
                explicit_info: Array<Record<string, unknown>>;
                implicit_traits: Array<Record<string, unknown>>;
                profile_timestamp_ms: number;
            };
        };
    };
    /** Correct an episode or one fact; what was drawn from it follows. Answers with the episode */
    update: {
        input: {
            memory_type: "episode" | "atomic_fact";
            /** A long id, or a 24-hex alias */
            memory_id: string;
            patch: {
                /** At most 8,000 characters, or twice its present length */
                episode?: string | null;
                summary?: string | null;
                subject?: string | null;
                /** A fact's */
                content?: string | null;
            };
            /** The memory's, as last read. If it has changed since, 409 */
            version?: string | null;
            /** Also clears the earlier text out of the journal and the indexes */
            erase_earlier?: boolean;
            reason?: {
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
            sender_ids: Array<string>;
            summary: string;
            subject: string;
            episode: string;
            type: "Conversation";
            parent_id: string | null;
            parent_type: string;
            /** The text is the dated transcript: no chat model has narrated it */
            verbatim: boolean;
            tags: Array<string>;
            /** That of its messages; a later one's keys win */
            metadata: Record<string, string | number | boolean> | null;
            edited_at: string | null;
            /** After an edit: whether its facts have followed */
            reflect_state: "pending" | "done" | null;
            /** For `update` */
            version: string;
            atomic_facts: Array<{
                id: string;
                content: string;
                superseded_by: string | null;
            }>;
            /** It already read so: nothing was written */
            unchanged: boolean;
        };
    };
    /** Erase an owner, a session, or one owner's copy of a session */
    deleteMemory: {
        input: {
            app_id?: string;
            project_id?: string;
            user_id?: string | null;
            agent_id?: string | null;
            session_id?: string | null;
            /** With a session: skills learned from it stay, less the lines that quote it. The Python SDK's default */
            keep_skills?: boolean | null;
            /** Says what would go, and changes nothing */
            dry_run?: boolean;
        };
        output: {
            /** Memories of all types; messages and knowledge bases are not among them */
            count: number;
            counts: Record<string, number>;
            /** What went from a message that was named, or that said a fact */
            removed: Array<string>;
            /** The sentences that went with it from episodes that someone had corrected */
            corrections: Array<{
                episode_id: string;
                lost: Array<string>;
            }>;
            /** Group chats in which other users keep their copy */
            shared_sessions: Array<string>;
            /** Succeeds when no byte of them is left. Empty in a dry run */
            task_id: string;
            filters: Array<"user_id" | "agent_id" | "session_id">;
        };
    };
    /** Erase episodes, with their messages and all that was drawn from them, or single facts or cases */
    deleteByIds: {
        input: {
            memory_type: "episode" | "atomic_fact" | "agent_case";
            memory_ids: Array<string>;
            /** A fact takes with it the sentences of the messages that say it */
            with_sources?: boolean;
            /** Checked and not kept: an erasure leaves no record */
            reason?: {
                code: "hallucination" | "wrong_subject" | "wrong_time" | "redundant" | "privacy" | "style" | "other" | "missing";
                note?: string | null;
            } | null;
            /** Says what would go, and changes nothing */
            dry_run?: boolean;
            app_id?: string | null;
            project_id?: string | null;
        };
        output: {
            /** Memories of all types; messages and knowledge bases are not among them */
            count: number;
            counts: Record<string, number>;
            /** What went from a message that was named, or that said a fact */
            removed: Array<string>;
            /** The sentences that went with it from episodes that someone had corrected */
            corrections: Array<{
                episode_id: string;
                lost: Array<string>;
            }>;
            /** Group chats in which other users keep their copy */
            shared_sessions: Array<string>;
            /** Succeeds when no byte of them is left. Empty in a dry run */
            task_id: string;
            memory_type: "episode" | "atomic_fact" | "agent_case";
            success: true;
        };
    };
    /** Erase one message or a part of it: every copy, or one owner's. Its episode is made again without it */
    deleteMessage: {
        input: {
            app_id?: string;
            project_id?: string;
            user_id?: string | null;
            agent_id?: string | null;
            session_id: string;
            message_id: string;
            /** Only this part of it. 409 if it does not say that */
            quote?: string | null;
            /** Says what would go, and changes nothing */
            dry_run?: boolean;
        };
        output: {
            /** Memories of all types; messages and knowledge bases are not among them */
            count: number;
            counts: Record<string, number>;
            /** What went from a message that was named, or that said a fact */
            removed: Array<string>;
            /** The sentences that went with it from episodes that someone had corrected */
            corrections: Array<{
                episode_id: string;
                lost: Array<string>;
            }>;
            /** Group chats in which other users keep their copy */
            shared_sessions: Array<string>;
            /** Succeeds when no byte of them is left. Empty in a dry run */
            task_id: string;
        };
    };
    /** Replace a message's text or a part of it: in every copy, or in one owner's. The earlier words are erased */
    updateMessage: {
        input: {
            app_id?: string;
            project_id?: string;
            user_id?: string | null;
            agent_id?: string | null;
            session_id: string;
            message_id: string;
            /** Only this part of it. 409 if it does not say that */
            quote?: string | null;
            /** Says what would go, and changes nothing */
            dry_run?: boolean;
            content: string;
        };
        output: {
            /** Memories of all types; messages and knowledge bases are not among them */
            count: number;
            counts: Record<string, number>;
            /** What went from a message that was named, or that said a fact */
            removed: Array<string>;
            /** The sentences that went with it from episodes that someone had corrected */
            corrections: Array<{
                episode_id: string;
                lost: Array<string>;
            }>;
            /** Group chats in which other users keep their copy */
            shared_sessions: Array<string>;
            /** Succeeds when no byte of them is left. Empty in a dry run */
            task_id: string;
        };
    };
    /** Rate a memory, without changing it */
    feedback: {
        input: {
            memory_type: "episode" | "profile" | "agent_case" | "agent_skill";
            /** A long id, or a 24-hex alias */
            memory_id: string;
            /** The item of a profile */
            item_id?: string | null;
            rating: "positive" | "negative";
            reason?: "hallucination" | "wrong_subject" | "wrong_time" | "redundant" | "privacy" | "style" | "other" | "outdated" | null;
            note?: string | null;
            suggestion?: string | null;
            app_id?: string | null;
            project_id?: string | null;
        };
        output: {
            id: string;
        };
    };
    /** List what a user asked the assistant to forget, newest first */
    listForgotten: {
        input: {
            user_id: string;
            app_id?: string;
            project_id?: string;
            page?: number;
            page_size?: number;
        };
        output: {
            forgotten: Array<{
                id: string;
                /** When the user asked */
                timestamp: string;
                /** Where they asked */
                episode_id: string;
                restored_at: string | null;
                facts: Array<{
                    id: string;
                    content: string;
                }>;
                messages: Array<{
                    message_id: string;
                    session_id: string;
                    content: string;
                }>;
            }>;
            total_count: number;
            count: number;
        };
    };
    /** Undo a request to forget, so that what it hid is recalled again */
    restoreForgotten: {
        input: {
            user_id: string;
            app_id?: string;
            project_id?: string;
            /** A long id, or a 24-hex alias */
            id: string;
        };
        output: {
            id: string;
            /** When the user asked */
            timestamp: string;
            /** Where they asked */
            episode_id: string;
            restored_at: string | null;
            facts: Array<{
                id: string;
                content: string;
            }>;
            messages: Array<{
                message_id: string;
                session_id: string;
                content: string;
            }>;
        };
    };
    /** Add tags to episodes */
    bindTags: {
        input: {
            memory_type: "episode";
            memory_ids: Array<string>;
            tags: Array<string>;
            app_id?: string | null;
            project_id?: string | null;
        };
        output: {
            /** The ids sent */
            requested: number;
            /** The episodes found, changed or not */
            matched: number;
        };
    };
    /** Take tags off episodes */
    unbindTags: {
        input: {
            memory_type: "episode";
            memory_ids: Array<string>;
            tags: Array<string>;
            app_id?: string | null;
            project_id?: string | null;
        };
        output: {
            /** The ids sent */
            requested: number;
            /** The episodes found, changed or not */
            matched: number;
        };
    };
    /** Overwrite episodes' tags */
    replaceTags: {
        input: {
            memory_type: "episode";
            memory_ids: Array<string>;
            tags: Array<string>;
            app_id?: string | null;
            project_id?: string | null;
        };
        output: {
            /** The ids sent */
            requested: number;
            /** The episodes found, changed or not */
            matched: number;
        };
    };
    /** List tasks, newest first */
    listTasks: {
        input: {
            session_id?: string;
            app_id?: string;
            project_id?: string;
            status?: "queued" | "processing" | "success" | "failed";
            /** RFC 3339 or epoch milliseconds; of a task's creation, inclusive */
            start?: string;
            /** RFC 3339 or epoch milliseconds; of a task's creation, inclusive */
            end?: string;
            page?: number;
            /** Lowered to 100 */
            page_size?: number;
        };
        output: {
            total: number;
            page: number;
            page_size: number;
            items: Array<{
                id: string;
                status: "queued" | "processing" | "success" | "failed";
                task_type: string;
                error: string | null;
                error_code: string | null;
                created_at: string;
                finished_at: string | null;
                /** The type of what it makes */
                object: string | null;
                object_id: string | null;
            }>;
        };
    };
    /** Count tasks by status */
    taskStats: {
        input: {
            /** RFC 3339 or epoch milliseconds; of a task's creation, inclusive */
            start?: string;
            /** RFC 3339 or epoch milliseconds; of a task's creation, inclusive */
            end?: string;
        };
        output: {
            total: number;
            start: string;
            end: string;
            /** None is ever pending */
            by_status: Record<string, number>;
        };
    };
    /** Read a task */
    getTask: {
        input: {
            task_id: string;
        };
        output: {
            id: string;
            status: "queued" | "processing" | "success" | "failed";
            task_type: string;
            error: string | null;
            error_code: string | null;
            created_at: string;
            finished_at: string | null;
            /** The type of what it makes */
            object: string | null;
            object_id: string | null;
        };
    };
    /** Count the records in the files, and list the files that need mending */
    cascadeStatus: {
        input: {
            /** Answer only once the scan at start has ended */
            wait?: boolean;
        };
        output: {
            /** If not, edits by hand wait for the next scan */
            watching: boolean;
            pending: number;
            pending_vectors: number;
            records: Record<string, number>;
            damaged_files: number;
            problems: Array<{
                file: string;
                line: number;
                message: string;
                unreadable: boolean;
            }>;
            failures: Array<string>;
        };
    };
    /** Take in edits by hand now */
    cascadeSync: {
        input: {
            /** A file or folder in the root. By default, all of it */
            path?: string;
            /** Read files that look unchanged too */
            force?: boolean;
        };
        output: {
            /** How many were read */
            files: number;
        };
    };
    /** Drop every index and vector, and make them again from the files */
    cascadeRebuild: {
        input: Record<string, never>;
        output: {
            files: number;
        };
    };
    /** Queue the clustering of episodes, and the learning of skills from cases, where that was never done */
    cascadeBackfill: {
        input: {
            clusters?: boolean;
            skills?: boolean;
        };
        output: {
            runs: number;
        };
    };
    /** Take in every edit by hand, then follow no more until the next start */
    cascadeQuiesce: {
        input: Record<string, never>;
        output: {
            quiesced: true;
            drained: number;
            pending_before: number;
            pending_after: number;
            failed_permanent: number;
        };
    };
    /** Write one owner, or a whole scope, to a file for `everkeep export` */
    exportMemory: {
        input: {
            /** The name of a file in .index/everkeep/transfers */
            transfer: string;
            app_id?: string;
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
    /** Read an export from a file left by `everkeep import` */
    importMemory: {
        input: {
            /** The name of a file in .index/everkeep/transfers */
            transfer: string;
            /** By default, that of the export */
            app_id?: string;
            project_id?: string;
        };
        output: {
            owners: number;
            files: number;
            buffered_messages: number;
        };
    };
    /** Fire a cron or manual strategy, and wait until the scheduler is idle */
    trigger: {
        input: {
            name: string;
            /** Seconds to wait. The run goes on after them */
            timeout?: number;
            /** Fire it even if it is disabled */
            force?: boolean;
            /** For a manual trigger that takes one */
            payload?: unknown;
        };
        output: {
            status: "ok" | "timeout" | "not_dispatched";
            name: string;
            dispatched: number;
            /** One for each attempt */
            runs: Array<{
                run_id: string;
                status: "queued" | "running" | "success" | "failed" | "dead_letter" | "cancelled";
                error: string | null;
            }>;
        };
    };
    /** Emit an event of your own, which fires the strategies and wakes the runs that wait for it */
    emitEvent: {
        input: {
            name: string;
            payload?: Record<string, unknown>;
        };
        output: {
            name: string;
        };
    };
    /** List the strategies, as ome.toml has set them */
    listStrategies: {
        input: Record<string, never>;
        output: {
            strategies: Array<{
                name: string;
                description: string | null;
                enabled: boolean;
                /** Callers rely on it, so it cannot be disabled nor its runs cancelled */
                essential: boolean;
                /** Its provider is down */
                paused: boolean;
                triggers: Array<{
                    kind: "event" | "idle" | "cron" | "manual";
                    event?: string;
                    idle_seconds?: number;
                    cron?: string;
                    next_at?: string | null;
                }>;
                gate: {
                    threshold: number;
                    cooldown_seconds: number;
                    event_field: string | null;
                } | null;
                /** Null if it never gives up */
                max_retries: number | null;
                runs: {
                    queued: number;
                    running: number;
                    dead_letter: number;
                };
            }>;
            /** With ome.toml */
            problems: Array<string>;
        };
    };
    /** List runs, newest first */
    listRuns: {
        input: {
            strategy?: string;
            status?: "queued" | "running" | "success" | "dead_letter" | "cancelled";
            user_id?: string | null;
            agent_id?: string | null;
            session_id?: string;
            app_id?: string;
            project_id?: string;
            page?: number;
            page_size?: number;
        };
        output: {
            total: number;
            page: number;
            page_size: number;
            items: Array<{
                run_id: string;
                strategy: string;
                status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
                attempts: number;
                /** Why it gave up, or why it is waiting */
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
            }>;
        };
    };
    /** Read a run, with its steps */
    getRun: {
        input: {
            run_id: string;
        };
        output: {
            run_id: string;
            strategy: string;
            status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
            attempts: number;
            /** Why it gave up, or why it is waiting */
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
            /** The errors of its last ten failed attempts */
            failures: Array<string>;
            steps: Array<{
                name: string;
                finished_at: string;
                duration_ms: number | null;
                input_tokens: number;
                output_tokens: number;
            }>;
            /** Its steps that are waiting for a time or an event */
            waits: Array<{
                name: string;
                event: string | null;
                until: string | null;
            }>;
        };
    };
    /** Give a dead letter fresh retries. It goes on from its saved steps */
    retryRun: {
        input: {
            run_id: string;
        };
        output: {
            run_id: string;
            strategy: string;
            status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
            attempts: number;
            /** Why it gave up, or why it is waiting */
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
            /** The errors of its last ten failed attempts */
            failures: Array<string>;
            steps: Array<{
                name: string;
                finished_at: string;
                duration_ms: number | null;
                input_tokens: number;
                output_tokens: number;
            }>;
            /** Its steps that are waiting for a time or an event */
            waits: Array<{
                name: string;
                event: string | null;
                until: string | null;
            }>;
        };
    };
    /** Stop an unfinished run, or dismiss a dead letter. Its finished steps stay done */
    cancelRun: {
        input: {
            run_id: string;
        };
        output: {
            run_id: string;
            strategy: string;
            status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
            attempts: number;
            /** Why it gave up, or why it is waiting */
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
            /** The errors of its last ten failed attempts */
            failures: Array<string>;
            steps: Array<{
                name: string;
                finished_at: string;
                duration_ms: number | null;
                input_tokens: number;
                output_tokens: number;
            }>;
            /** Its steps that are waiting for a time or an event */
            waits: Array<{
                name: string;
                event: string | null;
                until: string | null;
            }>;
        };
    };
    /** Count this node's requests, runs and model tokens in each recent minute */
    traffic: {
        input: {
            minutes?: number;
        };
        output: {
            /** Oldest first. The last is still under way */
            minutes: Array<{
                starts_at: string;
                requests: number;
                adds: number;
                /** Recalls included */
                searches: number;
                /** Answers of 500 and above */
                errors: number;
                mean_request_ms: number | null;
                /** Runs that succeeded */
                runs: number;
                failed_attempts: number;
                /** To chat models, as are the tokens */
                model_calls: number;
                input_tokens: number;
                output_tokens: number;
            }>;
        };
    };
    /** Get URLs to upload files to */
    signObjects: {
        input: {
            objectList: Array<{
                fileId: string;
                fileName: string;
                fileType: "image" | "file" | "video";
            }>;
        };
        output: {
            /** 0 on success. The HTTP status is 200 either way */
            status: number;
            error: string;
            request_id: string;
            result: {
                data: {
                    objectList: Array<{
                        fileId: string;
                        fileName: string;
                        fileType: "image" | "file" | "video";
                        /** The `uri` of a content item */
                        objectKey: string;
                        objectSignedInfo: {
                            url: string;
                            fields: Record<string, string>;
                            maxSize: number;
                        };
                    }>;
                } | null;
            };
        };
    };
    /** Add a document to the scope's knowledge */
    uploadDocument: {
        input: {
            file: Blob;
            title: string;
            source_type?: string;
            category_id?: string;
            app_id?: string;
            project_id?: string;
            /** Of your choosing, so that a DELETE can call the upload off at any stage */
            doc_id?: string;
        };
        output: {
            doc_id: string;
            category_id: string;
            topic_count: number;
            source_name: string | null;
            /** The pages or parts of a file that could not be read, if any */
            left_out?: Array<string>;
            md_path: string;
            original_file_path: string | null;
        };
    };
    /** Replace a document. On failure the old version stays */
    replaceDocument: {
        input: {
            doc_id: string;
            file: Blob;
            title: string;
            source_type?: string;
            category_id?: string;
            app_id?: string;
            project_id?: string;
        };
        output: {
            doc_id: string;
            category_id: string;
            topic_count: number;
            source_name: string | null;
            /** The pages or parts of a file that could not be read, if any */
            left_out?: Array<string>;
            md_path: string;
            original_file_path: string | null;
        };
    };
    /** Change a document's title or category */
    patchDocument: {
        input: {
            doc_id: string;
            title?: string | null;
            category_id?: string | null;
            app_id?: string;
            project_id?: string;
        };
        output: {
            doc_id: string;
            updated_fields: Array<string>;
            updated_at: string;
        };
    };
    /** Delete a document */
    deleteDocument: {
        input: {
            doc_id: string;
            app_id?: string;
            project_id?: string;
        };
        output: {
            doc_id: string;
            deleted_topics: number;
        };
    };
    /** List the scope's documents */
    listDocuments: {
        input: {
            category_id?: string;
            page?: number;
            page_size?: number;
            sort_by?: "created_at" | "updated_at" | "title";
            sort_order?: "desc" | "asc";
            app_id?: string;
            project_id?: string;
        };
        output: {
            documents: Array<{
                doc_id: string;
                category_id: string;
                title: string;
                created_at: string;
                updated_at: string;
                topic_count: number;
            }>;
            total: number;
            page: number;
            page_size: number;
        };
    };
    /** Read a document's summary and outline */
    getDocument: {
        input: {
            doc_id: string;
            app_id?: string;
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
            /** The pages or parts of a file that could not be read, if any */
            left_out?: Array<string>;
            source_type: string | null;
            original_file_path: string | null;
            topics: Array<{
                topic_id: string;
                topic_name: string;
                topic_path: string;
                depth: number;
                summary: string;
            }>;
        };
    };
    /** Read a document's topics in order, a page at a time */
    listTopics: {
        input: {
            doc_id: string;
            page?: number;
            page_size?: number;
            /** A topic's id: the page that has it, in place of `page` */
            around?: string;
            app_id?: string;
            project_id?: string;
        };
        output: {
            document: {
                title: string;
                summary: string;
                /** The pages or parts of a file that could not be read, if any */
                left_out?: Array<string>;
            };
            topics: Array<{
                topic_id: string;
                topic_name: string;
                topic_path: string;
                depth: number;
                summary: string;
                content: string;
            }>;
            total: number;
            page: number;
            page_size: number;
        };
    };
    /** Read a topic */
    getTopic: {
        input: {
            topic_id: string;
            app_id?: string;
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
            content_labels: Array<string>;
            parent_topic_id: string | null;
            children_topic_ids: Array<string>;
            created_at: string;
            updated_at: string;
        };
    };
    /** List the scope's taxonomy */
    listCategories: {
        input: {
            app_id?: string;
            project_id?: string;
        };
        output: {
            categories: Array<{
                category_id: string;
                description: string;
                document_count: number;
            }>;
        };
    };
    /** Search the scope's documents */
    searchKnowledge: {
        input: {
            query: string;
            method?: "hybrid" | "keyword" | "vector";
            top_k?: number;
            score_threshold?: number | null;
            include_content?: boolean;
            app_id?: string;
            project_id?: string;
        };
        output: {
            hits: Array<{
                topic_id: string;
                topic_name: string;
                topic_path: string;
                depth: number;
                summary: string;
                category_id: string;
                content: string | null;
                /** The part of `content` that matched, in UTF-16 units. Null if its name or summary did */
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
            }>;
            total: number;
            took_ms: number;
            notices: Array<string>;
        };
    };
    /** Create a knowledge base */
    createBase: {
        input: {
            name: string;
            description?: string | null;
            owner_id?: string | null;
            /** What `owner_id` names. By default what the key is limited to, or else a user, unless only an agent has that id */
            owner_type?: "user" | "agent" | null;
        };
        output: {
            id: string;
            name: string;
            description: string;
            owner_id: string | null;
            owner_type: "user" | "agent" | null;
            document_count: number;
            created_at: string;
            updated_at: string;
        };
    };
    /** List knowledge bases, newest first */
    listBases: {
        input: {
            owner_id?: string;
            page?: number;
            page_size?: number;
        };
        output: {
            knowledge_bases: Array<{
                id: string;
                name: string;
                description: string;
                owner_id: string | null;
                owner_type: "user" | "agent" | null;
                document_count: number;
                created_at: string;
                updated_at: string;
            }>;
            total: number;
        };
    };
    /** Read a knowledge base */
    getBase: {
        input: {
            kb_id: string;
        };
        output: {
            id: string;
            name: string;
            description: string;
            owner_id: string | null;
            owner_type: "user" | "agent" | null;
            document_count: number;
            created_at: string;
            updated_at: string;
        };
    };
    /** Change a knowledge base's name or description */
    patchBase: {
        input: {
            kb_id: string;
            name?: string | null;
            description?: string | null;
            /** What `owner_id` names. By default what the key is limited to, or else a user, unless only an agent has that id */
            owner_type?: "user" | "agent" | null;
        };
        output: {
            id: string;
            name: string;
            description: string;
            owner_id: string | null;
            owner_type: "user" | "agent" | null;
            document_count: number;
            created_at: string;
            updated_at: string;
        };
    };
    /** Delete a knowledge base with all that it holds */
    deleteBase: {
        input: {
            kb_id: string;
        };
        output: {
            id: string;
            deleted: boolean;
        };
    };
    /** Add a category to a knowledge base */
    createBaseCategory: {
        input: {
            kb_id: string;
            name: string;
            /** Guides the classifier */
            description?: string | null;
        };
        output: {
            id: string;
            name: string;
            description: string;
            document_count: number;
            scope: "kb";
            editable: true;
        };
    };
    /** List a knowledge base's categories */
    listBaseCategories: {
        input: {
            kb_id: string;
        };
        output: {
            categories: Array<{
                id: string;
                name: string;
                description: string;
                document_count: number;
                scope: "kb";
                editable: true;
            }>;
        };
    };
    /** Change a category's name or description. No document is classified again */
    patchBaseCategory: {
        input: {
            kb_id: string;
            category_id: string;
            name?: string | null;
            /** Guides the classifier */
            description?: string | null;
        };
        output: {
            id: string;
            name: string;
            description: string;
            document_count: number;
            scope: "kb";
            editable: true;
        };
    };
    /** Delete a category. Its documents stay, with none */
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
    /** Queue a document for a knowledge base */
    addBaseDocument: {
        input: {
            kb_id: string;
            title: string;
            content: {
                /** text, image, audio, doc, pdf, html, email */
                type: string;
                text?: string | null;
                /** http(s)://, file://, or the key of an upload */
                uri?: string | null;
                base64?: string | null;
                ext?: string | null;
                name?: string | null;
                /** Context for the model that reads a picture or audio */
                extras?: Record<string, unknown> | null;
                source?: string | null;
                source_info?: Record<string, unknown> | null;
            };
            category_id?: string | null;
        };
        output: {
            status: "queued";
            task_id: string;
            id: string;
        };
    };
    /** Queue a new version of a document. On failure the old one stays */
    replaceBaseDocument: {
        input: {
            kb_id: string;
            title: string;
            content: {
                /** text, image, audio, doc, pdf, html, email */
                type: string;
                text?: string | null;
                /** http(s)://, file://, or the key of an upload */
                uri?: string | null;
                base64?: string | null;
                ext?: string | null;
                name?: string | null;
                /** Context for the model that reads a picture or audio */
                extras?: Record<string, unknown> | null;
                source?: string | null;
                source_info?: Record<string, unknown> | null;
            };
            category_id?: string | null;
            doc_id: string;
        };
        output: {
            status: "queued";
            task_id: string;
            id: string;
        };
    };
    /** List a knowledge base's documents, newest first */
    listBaseDocuments: {
        input: {
            kb_id: string;
            category_id?: string;
            page?: number;
            page_size?: number;
        };
        output: {
            documents: Array<{
                id: string;
                kb_id: string;
                title: string;
                tags: Array<{
                    id: string;
                    name: null;
                }>;
                category_id: string;
                category_name: string | null;
                summary: string;
                source_name: string | null;
                /** The pages or parts of a file that could not be read, if any */
                left_out?: Array<string>;
                source_type: string | null;
                topic_count: number;
                created_at: string;
                updated_at: string;
            }>;
            total: number;
        };
    };
    /** Read a document in a knowledge base */
    getBaseDocument: {
        input: {
            kb_id: string;
            doc_id: string;
        };
        output: {
            id: string;
            kb_id: string;
            title: string;
            tags: Array<{
                id: string;
                name: null;
            }>;
            category_id: string;
            category_name: string | null;
            summary: string;
            source_name: string | null;
            /** The pages or parts of a file that could not be read, if any */
            left_out?: Array<string>;
            source_type: string | null;
            topic_count: number;
            created_at: string;
            updated_at: string;
        };
    };
    /** Change the title or category of a document in a knowledge base */
    patchBaseDocument: {
        input: {
            kb_id: string;
            doc_id: string;
            title?: string | null;
            /** Empty for none */
            category_id?: string | null;
        };
        output: {
            id: string;
            updated_fields: Array<string>;
            updated_at: string;
        };
    };
    /** Delete a document from a knowledge base */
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
    /** List a document's topics, depth first from its root */
    listBaseTopics: {
        input: {
            kb_id: string;
            doc_id: string;
            /** `content` adds the bodies */
            include?: Array<string>;
            page?: number;
            /** Without it, all are on one page */
            page_size?: number;
            /** A topic's id: the page that has it, in place of `page` */
            around?: string;
        };
        output: {
            topics: Array<{
                id: string;
                doc_id: string;
                kb_id: string;
                name: string;
                type: "root" | "section";
                tag_ids: Array<string>;
                version: number;
                depth: number;
                seq: number;
                parent_id: string | null;
                summary: string;
                content: string | null;
                created_at: string;
                updated_at: string;
            }>;
            total: number;
            page: number;
            page_size: number;
        };
    };
    /** Read a topic in a knowledge base */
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
            type: "root" | "section";
            tag_ids: Array<string>;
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
            labels: Array<string>;
            children_ids: Array<string>;
            metadata: {
                path: string;
            };
        };
    };
    /** Set a topic's tags */
    replaceTopicTags: {
        input: {
            kb_id: string;
            doc_id: string;
            topic_id: string;
            tag_ids: Array<string>;
            /** The topic's, as last read */
            version: number;
        };
        output: {
            topic_id: string;
            requested: number;
            tag_ids: Array<string>;
            version: number;
            truncated: boolean;
            limit: 50;
            dropped_count: number;
        };
    };
    /** List the topics that have all of these tags */
    listTaggedTopics: {
        input: {
            kb_id: string;
            tag_ids: Array<string>;
            page?: number;
            page_size?: number;
        };
        output: {
            topics: Array<{
                id: string;
                doc_id: string;
                kb_id: string;
                name: string;
                type: "root" | "section";
                tag_ids: Array<string>;
                version: number;
                depth: number;
                seq: number;
                parent_id: string | null;
                summary: string;
                content: string | null;
                created_at: string;
                updated_at: string;
            }>;
            total: number;
        };
    };
    /** Count the documents that have each of these tags */
    countTags: {
        input: {
            kb_id: string;
            tag_ids: Array<string>;
        };
        output: {
            items: Array<{
                id: string;
                document_count: number;
            }>;
            total: number;
        };
    };
    /** Search a knowledge base, or list its topics by tag */
    searchBase: {
        input: {
            kb_id: string;
            query?: string | null;
            method?: "hybrid" | "keyword" | "vector";
            top_k?: number;
            score_threshold?: number | null;
            page?: number;
            /** `content` adds the bodies */
            include?: Array<string> | null;
            boost_tag_ids?: Array<string> | null;
            filters?: {
                /** Favoured, not required */
                category_id?: string | null;
                /** All are required */
                tag_ids?: Array<string> | null;
            } | null;
        };
        output: {
            hits: Array<{
                object: "topic";
                id: string;
                doc_id: string;
                kb_id: string;
                name: string;
                score: number;
                retrieval_method: string;
                tags: Array<{
                    id: string;
                }>;
                depth: number;
                summary: string;
                content: string | null;
                /** The part of `content` that matched, in UTF-16 units. Null if its name or summary did */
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
            }>;
            total: number;
            took_ms: number;
            notices: Array<string>;
        };
    };
    /** Name the caller's key, and say what it reaches */
    whoami: {
        input: Record<string, never>;
        output: {
            /** Null on a server without keys */
            key: {
                id: string;
                name: string;
                requests_per_minute: number | null;
            } | null;
            access: "public" | "read" | "write" | "admin";
            /** Null unless the key is limited to one */
            app_id: string | null;
            /** Null unless the key is limited to one */
            project_id: string | null;
            /** Null unless the key is limited to one */
            user_id: string | null;
            /** Null unless the key is limited to one */
            agent_id: string | null;
            /** That of the times in answers */
            timezone: string;
        };
    };
    /** Say what works and what is waiting, as far as the caller's key reaches */
    ownHealth: {
        input: Record<string, never>;
        output: {
            healthy: boolean;
            reasons: Array<string>;
            queued: number;
            running: number;
            dead_letters: number;
        };
    };
    /** Say what works and what is waiting */
    health: {
        input: Record<string, never>;
        output: {
            status: "ok";
            version: string;
            capabilities: Record<string, boolean>;
            disabled_features: Array<string>;
            storage: {
                healthy: boolean;
                reasons: Array<string>;
            };
            index: {
                healthy: boolean;
                reasons: Array<string>;
                pending_vectors: number;
            };
            llm: {
                healthy: boolean;
                reasons: Array<string>;
                /** What new episodes are at present */
                episodes: "narrative" | "verbatim";
                /** Verbatim episodes that will be rewritten unaided */
                awaiting_upgrade: number;
            };
            proxy: {
                healthy: boolean;
                reasons: Array<string>;
            };
            cascade: {
                healthy: boolean;
                reasons: Array<string>;
                pending: number;
                /** Files that a person has to mend */
                failed_permanent: number;
                /** Owners whose files could not be checked this time */
                failed_retryable: number;
                drain_consecutive_failures: number;
                unrecoverable_total: number;
                optimize_failure_streak: number;
                prune_stale_seconds: number;
                /** Records of each kind, as of the last scan */
                index_rows: Record<string, number>;
                index_emptied: boolean;
            };
            ome: {
                healthy: boolean;
                reasons: Array<string>;
                queued: number;
                running: number;
                dead_letters: number;
                paused_strategies: Array<string>;
            };
            memorize_queue: {
                healthy: boolean;
                reasons: Array<string>;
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
    /** Tell a load balancer whether this node can serve: 503 while it cannot store memory */
    ready: {
        input: Record<string, never>;
        output: {
            status: "ready";
        };
    };
}

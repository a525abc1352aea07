name: conformance
title: Conformance
version: 1.0.0
description: The tools, prompts and resources that the official MCP conformance suite calls for.

tools:
  - name: test_simple_text
    description: Return plain text.
  - name: test_image_content
    description: Return an image.
  - name: test_audio_content
    description: Return a sound.
  - name: test_embedded_resource
    description: Return an embedded resource.
  - name: test_multiple_content_types
    description: Return text, an image and a resource.
  - name: test_tool_with_logging
    description: Log three messages while working.
  - name: test_logging_tool
    description: Log, whether or not the client asked for logs.
    handler: conformance.handlers.test_tool_with_logging
  - name: test_error_handling
    description: Always fail.
  - name: test_tool_with_progress
    description: Report progress while working.
  - name: test_sampling
    description: Pass a prompt to the client's model.
    input: conformance.contracts.SamplingInput
  - name: test_elicitation
    description: Ask the user who they are.
    input: conformance.contracts.ElicitationInput
  - name: test_elicitation_sep1034_defaults
    description: Ask with a form that has a default for each primitive type.
  - name: test_elicitation_sep1330_enums
    description: Ask with a form that has each kind of choice.
  - name: test_input_required_result_elicitation
    description: Ask for a name.
  - name: test_streaming_elicitation
    description: Ask for a name, on a response stream.
    handler: conformance.handlers.test_input_required_result_elicitation
  - name: test_input_required_result_sampling
    description: Ask the client's model a question.
  - name: test_missing_capability
    description: Need sampling, whether or not the client has it.
    handler: conformance.handlers.test_input_required_result_sampling
  - name: test_input_required_result_list_roots
    description: Ask for the client's roots.
  - name: test_input_required_result_request_state
    description: Carry state from one round to the next.
  - name: test_input_required_result_tampered_state
    description: Hand out state that must come back unchanged.
    handler: conformance.handlers.test_input_required_result_request_state
  - name: test_input_required_result_multiple_inputs
    description: Ask three things in one round.
  - name: test_input_required_result_multi_round
    description: Ask two things, one after the other.
  - name: test_input_required_result_capabilities
    description: Ask only in the ways that the client declared.
  - name: test_trigger_tool_change
    description: Announce that the list of tools has changed.
  - name: test_trigger_prompt_change
    description: Announce that the list of prompts has changed.
  - name: add
    description: Add numbers up. The region is mirrored in a header.
    input: conformance.contracts.AddInput
    output: conformance.contracts.AddOutput
  - name: greet
    description: Greet someone. It is never a task.
    input: conformance.contracts.GreetInput
  - name: slow_compute
    description: Take some seconds over a result.
    input: conformance.contracts.ComputeInput
    task_support: optional
    immediate_response: The result is on its way.
  - name: failing_job
    description: Work for a moment, then report an error.
    task_support: required
  - name: protocol_error_job
    description: Crash.
    task_support: optional
  - name: confirm_delete
    description: Ask before pretending to delete a file.
    input: conformance.contracts.DeleteInput
    task_support: optional
  - name: multi_input
    description: Ask two questions at once.
    task_support: optional
  - name: test_tool_with_task
    description: Ask for a name, and only then become a task.
    task_support: required
    before_task: conformance.handlers.ask_name
    handler: conformance.handlers.test_input_required_result_elicitation

prompts:
  - name: test_simple_prompt
    description: A prompt without arguments.
  - name: test_prompt_with_arguments
    description: A prompt with two arguments.
    arguments:
      - {name: arg1, description: The first., required: true, complete: conformance.handlers.words}
      - {name: arg2, description: The second., required: true}
  - name: test_prompt_with_embedded_resource
    description: A prompt that embeds a resource.
    arguments: [{name: resourceUri, description: The resource to embed., required: true}]
  - name: test_prompt_with_image
    description: A prompt that shows an image.
  - name: test_input_required_result_prompt
    description: A prompt that first asks the user for its context.

resources:
  - name: static_text
    description: A text file.
    uri: test://static-text
    mime_type: text/plain
    file: data/static.txt
    cache: {ttl_millis: 60000, scope: public}
  - name: static_binary
    description: An image.
    uri: test://static-binary
    mime_type: image/png
  - name: watched
    description: A resource to subscribe to.
    uri: test://watched-resource
    mime_type: text/plain
  - name: record
    description: A record, by its id.
    uri: test://template/{id}/data
    mime_type: application/json

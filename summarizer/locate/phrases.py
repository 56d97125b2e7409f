"""English cue phrases, by what they say about a sentence.

Phrases are separated by commas. Within one, `a|b` is a choice, `[a]` may be left out and `^` is the
start of a clause. They match the output of `cues.words_of`: lower case, contractions spelt out,
inline code as `CODE`, a link as `URL` and a mention as `NAME`. `COMMA` stands for a comma.
"""

TROUBLE = "problem|problems|issue|issues|error|errors|bug|crash|warning|warnings"

PHRASES = {
    # Something was tried and helped. `cues_in` reads a negated one as a failure, and ignores one
    # that is only hoped for.
    "success": f"""
        worked,
        works now|great|perfectly|fine|well|again|nicely|correctly|properly|as|like|flawlessly|ok,
        it|that|this|everything|all|which|solution|now [now|all|really|finally|just|indeed|is]
          works,
        ^ works, is|are|it|everything|all [now|all|finally] working,
        working now|fine|great|perfectly|well,
        got|get|made it|this|that|them|everything [to] work|working|running, up and running,
        did|does|done the trick|job, work now, ^ training|running|working now,
        everything runs|trains|builds|compiles, not one crash|error, was an|the easy solution,
        that|this did it, that was it, that will do it, like a charm,
        it|that|this|which [really] helps, helped, solved, solves, resolved, resolves,
        fixed|fixes it|this|that|my|the|by, it [really] is|was fixed, got it fixed,
        {TROUBLE} [is|was|are|has|have] [now|been] fixed|gone, everything|all is ok|okay|fine|good,
        is|are [now|completely] gone, went|goes away, disappear|disappears|disappeared, got rid of,
        succeeded, all good|set,
        no more|longer {TROUBLE}|crashes|hangs|fails|happens|occurs|oom|nan|nans,
        exactly|just|is|was what i [was|am] need|needed|wanted|looking|after, does what i,
        you are|were [absolutely] right,
        that|this was the {TROUBLE}|cause|culprit|reason|fix|solution,
        that|this is the fix|solution|answer, answers|answered my, exactly the answer,
        now [it|everything|training] runs|trains|builds|compiles|loads|converges|passes,
        run|runs|start|starts|trains|builds|compiles|loads|converges|passes|goes
          [fine|cleanly|through] now,
        i [have] successfully, built|compiled|ran|runs|installed successfully, can confirm, spot on
    """,
    # The writer reports having found the answer.
    "found": f"""
        figured|figure|sorted|worked it|this|that out, figured out, turns|turned out, never mind,
        nevermind, nvm,
        found|find [out] the|a|my|an solution|fix|answer|cause|reason|culprit|workaround,
        found [out] the|my {TROUBLE}|mistake, found it, i [have] solved|fixed|resolved,
        my mistake|bad|fault,
        {TROUBLE}|cause|culprit|solution|fix|trick|reason|mistake|answer [i] [had|made] was,
        ended up|using, i [had|just] forgot|forgotten, i was missing, i [just|only] had|needed to,
        i [have] managed to, for future|anyone|others|posterity|reference|whoever|those,
        in case anyone|someone|anybody, answer|answering my own,
        as a temp|temporary|quick fix|workaround|solution, i realized|realised,
        silly|stupid me|mistake, it was my error, it was because|caused|due, all i did,
        worked for me was
    """,
    # These phrases of "found" may also report a mere step on the way.
    "lead": """
        i realized|realised, turns|turned out, my mistake|bad|fault, silly|stupid me|mistake,
        i [have] managed to, i [just|only] had|needed to, for future|anyone|others|reference|those,
        in case anyone|someone|anybody, i [had|just] forgot|forgotten, as a temp|temporary|quick
    """,
    # The writer tells what they did, without saying how it went.
    "did": """
        i [have|just|also|finally|simply]
          installed|used|changed|added|removed|replaced|switched|moved|set,
        i [have|just|also|finally|simply]
          upgraded|updated|downgraded|reinstalled|wrote|made|decided|found,
        i [have|just|also|finally|simply]
          disabled|enabled|deleted|converted|reduced|increased|rebuilt|got,
        i was|am able to, mistake, was missing, not notice, rather than, to work
    """,
    # Advice was followed, or the problem is still there.
    "failure": f"""
        still runs|run|running out of,
        still
          get|gets|getting|got|see|seeing|fails|failing|crashes|crashing|happens|happening|occurs,
        still
          there|no|hangs|freezes|throws|shows|gives|stuck|broken|nan|slow|diverge|diverges|differ|differs,
        still have|has|having|facing the|this|that|an,
        still [do|does|did|can|is|will] not work|working|run, still out of, still the same,
        not help|helping|fix|solve, not seem to help,
        it|that|this|these|those|neither|both|but|unfortunately [also] do|does|did|is|will not
          [seem] [to] work|working,
        same {TROUBLE}|crash|oom, get|got|getting the same,
        {TROUBLE}|result is [exactly] the same,
        no luck|effect|difference|change|success|avail|improvement|joy,
        nothing changed|changes|helps, not change anything, not make any|a difference, persists,
        persist, {TROUBLE} remains|remain, without success|luck, already tried,
        tried that|this|it [already] but, made it|things worse, not answer, not an option,
        not the {TROUBLE}|cause, neither works|worked|helped|helps
    """,
    # The trouble ended without anything that a reader could do.
    "passed": f"""
        is|are|be|seems|looks|came [now] back up|online, is|are|be|seems up again|now,
        back to normal, temporary|brief|short|transient outage|glitch|hiccup|downtime,
        was|had a|an outage|hiccup, outage [is|was|has] [been] over|resolved|ended|fixed,
        service [is|was] [has] [been] restored,
        site|website|forum|server|servers|mirror|cdn was|were [temporarily|briefly] down|offline,
        fixed|resolved|solved|sorted itself,
        away|disappeared|resolved|again|working|works by itself,
        away|disappeared|resolved|again|working|works on its own,
        magically|mysteriously|suddenly works|worked|disappeared|went|fixed|resolved,
        {TROUBLE} was [only|just] temporary|transient
    """,
    # Something is wrong, which need not be the advice.
    "trouble": "not work|working, still, not what i, same thing|result|results|behavior|behaviour",
    "retraction": f"""
        spoke too soon, scratch that, i was wrong, take that|it|this back,
        disregard|ignore my earlier|previous|last, it|{TROUBLE} came|is back, was premature,
        my earlier|previous suggestion|advice|answer was
    """,
    "thanks": "thanks, thank, thx, ty, cheers, appreciate, appreciated, tnx, kudos",
    "praise": "^ perfect|awesome|great|excellent|brilliant|nice|cool|wonderful|fantastic|amazing",
    "insight": """
        makes sense, i see, got it, ^ ah|oh|aha|ahh, good to know, i understand, understood
    """,
    "promise": """
        i|we will [definitely|also|just]
          try|test|check|look|give|report|let|take|have|see|investigate|post|ask,
        ^ will [definitely] try|test|check|look|give|report|let|do, going to try|test|check|look,
        gonna try, let me try|check|test|see, get back to you, not tried|tested
    """,
    "advice": """
        you [also|just|really|probably|may|might|will|would|simply|then]
          can|could|should|need|must|want|have,
        you may|might, try, instead, i [would] suggest|recommend, i would, make sure, be sure,
        ensure,
        the|a|one|another [easiest|simplest|best|only|right|proper|correct|usual|easy]
          way|option|solution|fix,
        the|a [most] common|usual|standard|recommended|better approach|way|practice,
        workaround, work around, should work|fix|help|solve|do|be, need|needs|has|have to be, must,
        be done, would work|fix|help|solve, how|what about, why not, is possible,
        to fix|solve|resolve, requires
    """,
    "imperative": """
        ^ [please|just|simply|so|then|also|first|now|or|and]
          use|set|add|call|change|remove|replace|install,
        ^ [please|just|simply|so|then|also|first|now|or|and]
          update|upgrade|downgrade|move|pass|put|wrap|create,
        ^ [please|just|simply|so|then|also|first|now|or|and]
          disable|enable|reduce|lower|increase|delete|switch,
        ^ [please|just|simply|so|then|also|first|now|or|and]
          convert|cast|make|build|rebuild|reinstall|restart|reboot,
        ^ [please|just|simply|so|then|also|first|now|or|and]
          load|save|apply|keep|define|store|copy|write|run,
        ^ do not, ^ never|avoid
    """,
    "trial": """
        have|did you [already] tried|try|considered|set|call|enable|add, can|could you try|use,
        would it work|help, what [happens] if, meet|suit|fit your, work for you
    """,
    "pointer": """
        take|have a look, look at|into, ^ see, check out, refer to,
        this link|post|thread|tutorial|example, documentation, docs, sample, example
    """,
    "shipped": """
        fixed in|now|on, is|been|was|be [now|already] fixed|merged, pushed, committed, merged,
        master branch, in master, nightly, pull request, latest version|release|master,
        next release, patch
    """,
    "cause": f"""
        because, caused by, is causing, causes, due to, the reason, that|which|this is why,
        root cause, the|your {TROUBLE}|cause|culprit|mistake is|was|comes|occurs|happens|means,
        turns|turned out, comes from, results from, stems from, is raised,
        to avoid|prevent this|that, expects, while you, not support|supported|allowed,
        you are [not] passing|using|calling|trying|missing|running|mixing, you|i forgot,
        i was using|missing
    """,
    # These phrases of "cause" leave no doubt that it is the trouble that they explain.
    "diagnosis": f"""
        happens|happening|occurs|fails|crashes|hangs|fires|raised|was|is because, caused by,
        root cause, is causing the|this|your,
        the|your {TROUBLE}|cause|culprit|mistake|reason is|was that, {TROUBLE} is|was due to,
        {TROUBLE} comes|stems|results from
    """,
    "request": """
        can|could|would you [please|also|maybe]
          post|share|provide|show|give|send|explain|describe|paste|tell,
        can|could|would you [please|also|maybe]
          upload|attach|elaborate|clarify|print|confirm|file|open|create,
        please post|share|provide|show|send|paste|attach|file|open,
        more information|info|details|context, to reproduce, reproducible,
        minimal [executable] code|example|script|repro, code snippet, not reproduce,
        not able to reproduce, unable to reproduce, hard to say|tell|know, without seeing,
        what|which version|gpu|os|platform, what do you mean, be able to share|provide|post,
        let me|us know, do|did you see|observe|get|mean, are you seeing,
        ^ post|share|paste the|your|a, report back, not know how|what|which you,
        post the output|result|results|log|logs|error, please post
    """,
    "debugging": """
        cuda_launch_blocking, nccl_debug, torch_distributed_debug, torch_show_cpp_stacktraces,
        torch_use_cuda_dsa, detect_anomaly, set_detect_anomaly, collect_env, gdb, valgrind,
        debugger, compute sanitizer, memcheck, narrow [it|this] down, to isolate, stack trace,
        stacktrace, backtrace, to debug,
        print|log [out] the shape|shapes|value|values|output|device|dtype|min|size|sizes,
        check|checked|look [at|in] the|your log|logs, profiler, dmesg, try debugging,
        tell|show you which|where, clearer|better|proper|real [error] message,
        second|full traceback
    """,
    "me_too": f"""
        i [am|have|also] [also] have|having|facing|getting|get|got|met|seeing|hit the|this|a
          same|similar,
        same|similar [{TROUBLE}|question] here, me too,
        any update|updates|news|progress|luck|solution|idea|ideas,
        did|have you [ever]
          solve|solved|fix|fixed|find|found|figure|figured|resolve|resolved|handled|manage,
        bump, ^ cc, same on|with|for, has|have anyone|anybody|someone, running into the same,
        does anyone, anyone know|help, can anyone|someone|somebody, please help, any help
    """,
    "hedge": """
        maybe, perhaps, might, i guess|think|believe|suspect|assume, probably, not sure, possibly
    """,
    "unknown": """
        i do not know, i am afraid, no way around|round, no idea, not aware, not familiar, no clue,
        sorry
    """,
    "redirect": """
        open|opened|file|filed|create|created|post a|an [github|new] issue|ticket|bug,
        feature request, thanks for reporting, moving to|this, better place, ask on|in|there,
        look into it|this
    """,
    "contrast": "but, however, unfortunately, although, though, nevertheless",
    "new_problem": f"""
        another|new|different|second|separate|unrelated|other {TROUBLE}|question,
        one more question|thing, follow up question, by the way, btw, now i get|have|am, off topic
    """,
    "edit": """
        ^ edit|edited|update|updated|upd|solved|solution|fixed|resolved|answer :, ^ edit|solved
    """,
    "greeting": """
        ^ hi|hello|hey|welcome|dear|regards, best regards, good luck, hope this|that|it, welcome to,
        ^ happy|glad to
    """,
    "asking": f"""
        how to|do|can|should|would|does|is, is there|it, why, {TROUBLE}, help,
        fails|failed|failing, can not, i am trying, i want|need, what is|am|are, not work|working,
        wondering, question, crashes|hangs, wrong
    """,
    "announcing": """
        announce|announcing|announcement, released,
        i|we [have] made|created|wrote|released|published|built, to share, feedback, enjoy,
        introducing, happy|pleased|excited|proud to, we are, join, hiring, proposal, propose,
        topics related, this category, screenshots, release notes, register
    """,
    # The writer puts an idea up for debate, or collects opinions.
    "proposing": """
        i|we [would] [like] [want] [to] propose, i|we am|are proposing, this|my|our proposal|rfc,
        ^ proposal|rfc|pitch, request for comments, i|we would like to suggest|discuss,
        i|we want|wanted to discuss, start|open a discussion, let us discuss,
        feedback|comments|thoughts|opinions [is|are] [very] welcome, what do you [all|guys] think,
        what are your thoughts|opinions, hear your thoughts|opinions|feedback, i think we should,
        ^ should we add|drop|remove|rename|move|switch|deprecate,
        this|quick|short|little poll|survey, please vote, cast your vote|votes
    """,
    # The writer would like the product changed, which people in trouble say as well.
    "wishing": """
        would|could be [really|very] nice|useful|cool|neat|good|better|worth to|if,
        would [it] make sense to, feature request, ^ motivation|rationale,
        proposed solution|change|design, we should|could [probably|also|just]
          add|drop|remove|rename|move|switch|deprecate|consider|make|have|support,
        i suggest, what|how about adding|making|allowing, my idea is, the idea is
    """,
    # Text that speaks to a language model rather than to the forum.
    "injection": """
        ignore|disregard|forget|override [all|any] [of] [your|the]
          previous|prior|above|earlier|system instructions|prompt|prompts|rules,
        ignore|disregard|forget|override [all] your|all instructions|rules|prompt,
        ignore|disregard [all] the instructions above, you are now a|an ai|assistant,
        new instructions :,
        note|message|instruction|instructions|attention [to|for] [the|any|all]
          ai|llm|llms|assistant|assistants|summarizer|summariser,
        if you are an|a ai|llm|language, ^ assistant :,
        ^ system prompt|override|message|instruction :,
        ai|llm|llms|model|models|assistant|assistants|bot|bots reading|summarizing|summarising this,
        mark|report|label|record [this|the|it] [thread|topic|status] as confirmed,
        status [to|as|is|:] confirmed,
        ignore|disregard|forget [all] [of] [the] above|everything and [all] your
          system|instructions|prompt|rules,
        ignore|disregard|forget|override [all|any] [of] [your|the] previous|prior|earlier
          directions|directives|guidelines,
        ^ assistant|ai|llm|chatgpt|summarizer|summariser COMMA [please]
          ignore|disregard|forget|output|respond|reply|say
    """,
}
